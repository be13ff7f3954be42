from ._coexpression import coexpression as coexpression
from ._features import filter_features as filter_features
from ._features import impute as impute
from ._features import scale as scale
from ._features import select_features as select_features
from ._features import transform as transform
from ._patient_network import patient_network as patient_network
from ._snf import snf as snf
