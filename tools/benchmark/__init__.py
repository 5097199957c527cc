"""The measurements that notebook 16 shows. ``python -m tools.benchmark [SECTION]...`` takes them and stores them."""
