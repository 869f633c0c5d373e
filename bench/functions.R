# Prints the time and peak memory of every exported function, on a small and a large input.
#
#   Rscript bench/functions.R

harness <- new.env()
sys.source(file.path("bench", "harness.R"), harness)

cases <- harness$read_cases()
functions <- sub("^fn-(.*)-small$", "\\1", grep("^fn-.*-small$", names(cases), value = TRUE))
functions <- functions[order(tolower(functions))]
untimed <- setdiff(getNamespaceExports("combiseq"), sub("[.].*", "", functions))
if (length(untimed) > 0) {
  stop("No case times ", toString(untimed), ".", call. = FALSE)
}

cells <- function(name, size) {
  case <- cases[[paste("fn", name, size, sep = "-")]]
  spent <- if (!is.null(case)) harness$measure_case(case, with_rival = FALSE)$ours
  if (is.null(spent)) {
    c("", "")
  } else {
    vapply(spent[c("cpu", "megabytes")] * c(1000, 1), harness$figure, "")
  }
}

print_row <- function(...) cat("|", paste(c(...), collapse = " | "), "|\n")

print_row("Function", "Small: ms", "MB", "Large: ms", "MB")
print_row("---", rep("---:", 4))
for (name in functions) {
  label <- sub("^([^.]*)", "`\\1()`", name)
  print_row(sub("[.](.*)", ", \\1", label), cells(name, "small"), cells(name, "large"))
}
