"""What the tests of the HTML page share: a small profile, and the way round the heat map."""
from support.browser import Browser

# In this order across the graph. 200 in all.
STACKS = """\
db;main;read;vfs_read_[k];copy_[k] 60
db;main;walk;walk;walk 20
db;main;write 10
db;main;write;vfs_write_[k];copy_[k] 30
web;serve;read;vfs_read_[k] 70
web;serve;read;vfs_read_[k];copy_[k] 10
"""
OPAQUE = 255
HEAT_LEFT, HEAT_TOP = 58, 16


class HeatMap:
    """A map that shows all of its time, in columns of `rows` cells."""

    def __init__(self, page: Browser, columns: int, rows: int) -> None:
        self.page, self.columns, self.rows = page, columns, rows

    def place_of(self, cell: int) -> tuple[int, int]:
        box = self.page.box_of("#heat-canvas")
        column, row = divmod(cell, self.rows)
        width, height = box["width"] - HEAT_LEFT, box["height"] - HEAT_TOP - 1
        return (int(box["left"] + HEAT_LEFT + (column + 0.5) * width / self.columns),
                int(box["top"] + HEAT_TOP + (row + 0.5) * height / self.rows))

    def drag(self, first: int, last: int, shift: bool = False) -> None:
        self.page.drag(self.place_of(first), self.place_of(last), shift)

    def colour_of(self, cell: int) -> tuple[int, ...]:
        return self.page.pixel("#heat-canvas", self.place_of(cell))
