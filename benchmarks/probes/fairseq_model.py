"""`fairseq_model.py WEIGHTS CHECKPOINT OPTIONS...` makes a checkpoint that fairseq can run."""

import sys

import old_fairseq  # noqa: F401

# isort: split
import torch

from fairseq import options, tasks

if __name__ == "__main__":
    weights, checkpoint, *flags = sys.argv[1:]
    arguments = options.parse_args_and_arch(options.get_training_parser(), flags)
    model = tasks.setup_task(arguments).build_model(arguments)
    given = torch.load(weights)
    for name, parameter in model.named_parameters():
        parameter.data = given[name]
    untrained = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}}
    state = {"args": arguments, "model": model.state_dict()}
    state["optimizer_history"] = [untrained | {"num_updates": 0}]
    state["extra_state"] = {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}}
    torch.save(state, checkpoint)
