from .datasets import choose as choose
from .datasets import download as download
from .datasets import load as load
from .folder import read_folder as read_folder
from .read import read as read
from .snapshots import read_snapshots as read_snapshots
