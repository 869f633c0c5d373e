# mothur's shared file: a row for each sample and clustering distance.

is_mothur <- function(file) {
  all(c("label", "group") %in% file$keys) && any(grepl("^num_?[a-z]+s$", file$keys))
}

read_mothur <- function(file, request) {
  if (!is_mothur(file)) {
    abort_file(
      file,
      "is not a mothur shared file: it lacks {.val label}, {.val Group} or {.val numOtus}"
    )
  }
  id <- match("group", file$keys)
  columns <- read_named_columns(file, id, text = c(id, match("label", file$keys)))
  keys <- header_keys(names(columns))
  labels <- unique(columns[[match("label", keys)]])
  if (length(labels) > 1) {
    abort_file(
      file,
      "holds OTUs at several distances: {first_few(labels)}",
      advice = "Keep one, with {.code label} in mothur's {.code make.shared}."
    )
  }
  otus <- columns[-c(1, match("label", keys), grep("^num_?[a-z]+s$", keys)[1])]
  feature_columns_profile(file, drop_text_columns(otus, file), columns[[1]])
}
