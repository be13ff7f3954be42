"""A rule for import-linter that its wildcards cannot express."""

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, output


class PrivateModules(Contract):
    """A module named `_x` is imported only from within the package that holds it."""

    def check(self, graph: ImportGraph, verbose: bool, **_: object) -> ContractCheck:
        offences = sorted(
            f"{importer} -> {module}"
            for module in graph.modules
            if "._" in module
            for importer in graph.find_modules_that_directly_import(module)
            if not f"{importer}.".startswith(module.rpartition("._")[0] + ".")
        )
        return ContractCheck(kept=not offences, metadata={"offences": offences})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for offence in check.metadata["offences"]:
            output.print_error(offence)
