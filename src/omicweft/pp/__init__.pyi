from ._coexpression import coexpression as coexpression
from ._patient_network import patient_network as patient_network
from ._snf import snf as snf
