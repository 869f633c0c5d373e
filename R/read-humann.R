# HUMAnN's gene families and pathways, also joined, regrouped or renormalised. Each has a row for
# its total, and a row `<feature>|<species>` for each stratum.

humann_rest <- "^((READS_)?UNMAPPED|UNINTEGRATED|UNGROUPED|UniRef[0-9]+_unknown)(:.*|\\|.*)?$"

is_humann <- function(file) {
  any(grepl("^(pathway|gene_family)", file$keys) & startsWith(file$header, "#")) ||
    has_humann_features(top_cells(file, 1))
}

has_humann_features <- function(features) {
  stratum <- "^(?![a-z]__)[^|]+\\|g__[^|]+\\.s__|^UniRef[0-9]+_[^|]+\\|"
  any(grepl(paste0("^(UNINTEGRATED|UNGROUPED|READS_UNMAPPED)$|", stratum), features, perl = TRUE))
}

read_humann <- function(file, request) {
  columns <- read_named_columns(file, c(grep("^(pathway|gene_family)", file$keys), 1)[1])
  humann_profile(
    wide_profile(file, drop_text_columns(columns[-1], file), columns[[1]]),
    file,
    request
  )
}

humann_profile <- function(profile, file, request) {
  if (any(grepl("(?i)_Coverage$", profile$samples))) {
    abort_file(
      file,
      "holds coverages, not abundances",
      advice = "Read the file {.file pathabundance}."
    )
  }
  units <- "(?i)([_ ]Abundance([- ]RPKs)?)?(-CPM|-RELAB)?$"
  profile$samples <- sub(units, "", profile$samples, perl = TRUE)
  profile$samples[startsWith(profile$samples, "Abundance (")] <- file$name
  features <- profile$features
  strata <- grepl("|", features, fixed = TRUE)
  rest <- grepl(humann_rest, features, ignore.case = TRUE, perl = TRUE)
  wanted <- strata == request$stratified
  if (!any(wanted & !rest) && any(!rest)) {
    abort_file(
      file,
      "holds only {if (request$stratified) 'totals' else 'strata'}",
      advice = "Read them with {.code stratified = {!request$stratified}}."
    )
  }
  profile$taxa <- replace(features, !wanted | rest, NA)
  # What was not mapped has no strata.
  profile$unused <- !wanted & !(rest & !strata & !features %in% sub("\\|.*", "", features[strata]))
  profile
}
