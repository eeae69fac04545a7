"""Event files for TensorBoard, written by tensorboardX."""

try:
    from tensorboardX import RecordWriter
except ModuleNotFoundError as error:
    error.add_note("mutagrad.utils.tensorboard needs the extra `tensorboard`: pip install tensorboardX")
    raise

from .events import FileWriter
from .writer import SummaryWriter

__all__ = ["FileWriter", "RecordWriter", "SummaryWriter"]
