"""The logger that profiles/default names. Snakemake finds it by this package's name.

Every call of snakemake imports it, for any workflow, so mtloom is imported only when it is used.
"""

from dataclasses import dataclass, field
from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):
    detail: bool = field(
        default=False,
        metadata={"help": "Show Snakemake's own output and all jobs' messages.", "env_var": True},
    )


class LogHandler(LogHandlerBase):
    """Where it does not write to the stream, Snakemake does so in its usual way."""

    writes_to_file = needs_rulegraph = has_formatter = False
    has_filter = True

    def __post_init__(self) -> None:
        given = self.common_settings
        asked = (given.dryrun, given.verbose, given.printshellcmds, given.debug_dag)
        self.terminal = None
        if not (any(asked) or getattr(self.settings, "detail", False)):
            from mtloom.workflow.terminal.terminal import Terminal

            self.terminal = Terminal(given, self.format)

    @property
    def writes_to_stream(self) -> bool:
        return self.terminal is not None

    def emit(self, record: LogRecord) -> None:
        try:
            if self.terminal:
                self.terminal.receive(record)
        except Exception:  # it would end the thread that brings all later records
            self.handleError(record)

    def close(self) -> None:
        if self.terminal:
            self.terminal.close()
        super().close()
