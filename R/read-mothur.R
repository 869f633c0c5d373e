# mothur's shared file: a row for each sample and clustering distance.

is_mothur <- function(file) {
  all(c("label", "group") %in% file$keys) && any(grepl("^num_?[a-z]+s$", file$keys))
}

read_mothur <- function(file, request) {
  columns <- read_tool_columns(file, "a mothur shared file", "group", "label", text = "label")
  labels <- unique(column_of(columns, "label"))
  if (length(labels) > 1) {
    abort_file(
      file,
      "holds OTUs at several distances: {first_few(labels)}",
      advice = "Keep one, with {.code label} in mothur's {.code make.shared}."
    )
  }
  otus <- other_columns(
    columns,
    c("group", "label", grep("^num_?[a-z]+s$", file$keys, value = TRUE))
  )
  wide_profile(file, drop_text_columns(otus, file), columns[[1]], samples_in_columns = FALSE)
}
