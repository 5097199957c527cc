# `python run.py` builds .venv from this file, then adds what pyproject.toml asks for and conda-forge lacks.
name: pump-diagnosis
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.13
  - pip
  - dask-core
  - distributed
  - hypothesis
  - ipywidgets
  - joblib
  - jupyterlab
  - matplotlib-base
  - mypy
  - numba
  - numpy
  - openpyxl
  - pandas
  - papermill
  - pooch
  - pymatreader
  - pysoundfile
  - pytest
  - pytest-xdist
  - pytorch-cpu
  - ruff
  - safetensors
  - scikit-image
  - scikit-learn
  - scipy
  - seaborn-base
  - torchvision
  - tqdm
