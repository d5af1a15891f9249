from .dataset import DataSet as DataSet
from .record import Channel as Channel
from .record import Layout as Layout
from .record import Record as Record
from .record import Tags as Tags
from .record import Window as Window
from .writer import DataWriter as DataWriter
from .writer import write_records as write_records
