# taxpasta's tables, and so those of nf-core/taxprofiler: one sample's `count`, a column for each
# sample, or the long form. Rows hold the reads placed on the taxon itself, but for MetaPhlAn's,
# which include those below.

taxpasta_keys <- c("taxonomy_id", "name", "rank", "lineage", "id_lineage", "rank_lineage")

is_taxpasta <- function(file) {
  "taxonomy_id" %in% file$keys && !any(is_feature_header(setdiff(file$keys, taxpasta_keys)))
}

read_taxpasta <- function(file, request) {
  columns <- read_tool_columns(
    file,
    "a taxpasta table",
    "taxonomy_id",
    text = c(taxpasta_keys, "sample")
  )
  ids <- replace(columns[[1]], columns[[1]] == "0", "unclassified")
  values <- drop_text_columns(other_columns(columns, c(taxpasta_keys, "sample")), file)
  samples <- column_of(columns, "sample")
  profile <- if (is.null(samples)) {
    wide_profile(file, sample_columns(values, file), ids)
  } else {
    long_profile(file, samples, ids, sample_columns(values, file)[1])
  }
  described <- function(key) column_of(columns, key)[is.null(samples) | !duplicated(ids)]
  paths <- described("lineage")
  names <- if (is.null(paths)) described("name") else last_level(paths)
  if (is.null(names)) {
    if (request$rank != "feature" && is.null(request$taxonomy)) {
      abort_file(
        file,
        "has taxids of any rank, but no names",
        advice = "Write it with {.code --add-name --add-rank --add-lineage}, or take the taxids as
                  they are with {.code rank = \"feature\"}."
      )
    }
    return(profile)
  }
  profile$lineages <- node_lineages(
    file,
    request,
    profile$features,
    names,
    described("rank"),
    paths %||% described("id_lineage"),
    described("rank_lineage")
  )
  nest_lineages(profile, file, request, paths = profile$lineages$paths)
}
