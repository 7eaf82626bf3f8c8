"""What every kind of outcome's reader does."""

from abc import ABC, abstractmethod

import numpy as np

from ....arrays import Floats
from ...response import Response
from ...spec import Outcome, Study
from ..columns import Column, Reading


class Reader(ABC):
    """Reads one kind of outcome. The steps are in the order in which they are taken."""

    def check_layout(self, reading: Reading, study: Study) -> None:
        """Complain of a table that this kind cannot use, before a patient's rows are merged."""
        return

    @abstractmethod
    def read[O: Outcome](self, column: Column, outcome: O) -> tuple[O, Response]:
        """The outcome with its defaults filled in, and every row's response, NaN if missing."""

    def check_other_columns(self, reading: Reading, study: Study, response: Response) -> None:
        """Complain of what other columns show, where each row is taken to be one patient."""
        return

    def check_kept(self, column: Column, outcome: Outcome, response: Response) -> None:
        """Complain if the rows that will be fitted cannot give an answer."""
        if not np.ptp(response.value):
            column.complain("every row has the same value, so arms cannot differ")

    def splits(self, response: Response) -> list[Floats]:
        """Events, out of each row's patients, that no baseline covariate should all but decide."""
        return []


def unread(column: Column) -> Response:
    """A stand-in for a column that has been complained of, so that other checks can go on."""
    return Response.of(np.zeros(len(column.cells)))
