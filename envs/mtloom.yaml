# The project's own environment, for people who prefer conda to `make install`:
#     conda env create --file envs/mtloom.yaml
name: mtloom
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:
      - --constraint ../constraints.txt
      - torch==2.16.0
      - --editable ..
