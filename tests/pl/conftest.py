import analysed
import matplotlib
import pytest
from matplotlib import pyplot

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture
def full():
    return analysed.full().copy()


@pytest.fixture
def three():
    return analysed.three().copy()


@pytest.fixture
def survival():
    return analysed.survival().copy()


@pytest.fixture
def regression():
    return analysed.regression().copy()
