#' @details
#' Set up Python once with [ow_install()]. Then start from [ow_ensemble()], or from
#' `vignette("getting-started", package = "omicweft")`.
#'
#' @section Settings:
#' Each method and each default lives in the Python package. Named arguments in `...` go to the
#' Python function that a help page names, and [ow_help()] shows them with their defaults. Type
#' `5` or `5L`, and `NULL` for Python's `None`. A named vector or list gives a value for each layer.
#'
#' @section Conditions:
#' Every error has the class `omicweft_error`, and also `omicweft_input_error` if the input is at
#' fault, or `omicweft_setup_error` if Python is. Warnings have the class `omicweft_warning`.
#' @importFrom ggplot2 .data aes
#' @importFrom stats coef predict
#' @keywords internal
"_PACKAGE"
