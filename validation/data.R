# The real data behind the validation scripts.

shared_path <- function(...) {
  path <- file.path(Sys.getenv("COMBISEQ_SHARED", file.path("..", "shared")), ...)
  if (!file.exists(path)) {
    stop(path, " is missing. Set COMBISEQ_SHARED to the folder of the public data.", call. = FALSE)
  }
  path
}

read_rows <- function(...) utils::read.delim(shared_path(...), row.names = 1, check.names = FALSE)

# The `counts` and `samples` of a public study.
real_study <- function(name) {
  list(
    counts = as.matrix(read_rows("studies", name, "counts.tsv.xz")),
    samples = read_rows("studies", name, "samples.tsv.xz")
  )
}

# The 16S and shotgun tables of "origins" or "diet", cut to the samples and genera that both have.
paired_tables <- function(name) {
  files <- c(amplicon = "16s.tsv", shotgun = "shotgun.tsv")
  tables <- lapply(files, \(file) as.matrix(read_rows("data", name, file)))
  common <- \(of) Reduce(intersect, lapply(tables, of))
  lapply(tables, \(x) x[common(rownames), common(colnames)])
}

throat_counts <- function() as.matrix(read_rows("data", "throat", "counts.tsv"))

# These drive the Com-2seq paper's simulation.
throat_means <- function() scan(shared_path("data", "throat", "mean_abundances.txt"), quiet = TRUE)
