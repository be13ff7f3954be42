import analysed
import matplotlib
import pytest

matplotlib.use("agg")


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


@pytest.fixture
def whole_job():
    return analysed.whole_job().copy()
