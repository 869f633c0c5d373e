#' @keywords internal
#' @useDynLib combiseq, .registration = TRUE
"_PACKAGE"
