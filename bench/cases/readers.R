# Reading files. An input is the paths of files in a folder of the benchmark's own.

# The processes of a case have temporary folders of their own, and the harness's outlives them.
folder <- file.path(tempdir(), "readers")

scratch <- function(name) {
  dir.create(folder, showWarnings = FALSE, recursive = TRUE)
  file.path(folder, name)
}

# Features x samples, with seven cells in ten zero, as in an amplicon table.
sparse_counts <- function(features, samples) {
  cells <- features * samples
  counts <- rbinom(cells, 1, 0.3) * (1L + rgeom(cells, 0.01))
  matrix(counts, features, dimnames = list(NULL, paste0("S", seq_len(samples))))
}

lineage_of <- function(genus) {
  sprintf(
    "d__Bacteria; p__P%d; c__C%d; o__O%d; f__F%d; g__G%d",
    genus %/% 200,
    genus %/% 50,
    genus %/% 20,
    genus %/% 5,
    genus
  )
}

feature_table <- function(features, samples, lineages = FALSE, turned = FALSE) {
  function(papers) {
    set.seed(1)
    counts <- sparse_counts(features, samples)
    ids <- paste0("ASV", seq_len(features))
    table <- if (turned) {
      data.frame(sample = colnames(counts), `colnames<-`(t(counts), ids))
    } else {
      data.frame(`#OTU ID` = ids, counts, check.names = FALSE)
    }
    if (lineages) {
      table$taxonomy <- lineage_of(sample(2000, features, replace = TRUE))
    }
    data.table::fwrite(table, path <- scratch("table.tsv"), sep = "\t")
    path
  }
}

gzipped <- function(input) {
  function(papers) {
    packed <- gzfile(path <- scratch("table.tsv.gz"), "wb")
    writeLines(readLines(input(papers)), packed)
    close(packed)
    path
  }
}

# Reports of 5,000 rows: 200 families, each with 4 genera of 5 species.
kraken_reports <- function(n) {
  function(papers) {
    set.seed(1)
    depth <- rep(c(1, rep(c(2, rep(3, 5)), 4)), 200)
    code <- c("F", "G", "S")[depth]
    name <- paste0(strrep("  ", depth), "Clade", seq_along(depth))
    vapply(
      seq_len(n),
      \(i) {
        reads <- rgeom(length(depth), 0.001)
        report <- data.frame(0.01, reads, 0, code, seq_along(depth), name)
        path <- scratch(sprintf("S%d.report", i))
        data.table::fwrite(report, path, sep = "\t", col.names = FALSE)
        path
      },
      ""
    )
  }
}

# Ten numbers and ten factors for each sample.
sample_sheet <- function(samples) {
  input <- function(papers) {
    set.seed(1)
    sheet <- data.frame(
      sample = paste0("S", seq_len(samples)),
      number = matrix(round(rnorm(10 * samples), 3), samples),
      factor = matrix(sample(month.name, 10 * samples, replace = TRUE), samples)
    )
    data.table::fwrite(sheet, path <- scratch("samples.csv"))
    path
  }
  list(input = input, ours = function(path) combiseq::read_samples(path, verbose = FALSE))
}

reading <- function(input, ...) {
  list(input = input, ours = function(paths) combiseq::read_taxa(paths, verbose = FALSE), ...)
}

beside_fread <- function(input) {
  rival <- list(package = "data.table", run = function(path) data.table::fread(path, nThread = 1))
  reading(input, rival = rival, goal = list(speedup = 1 / 2))
}

# fread() is timed on one thread, with data.table already loaded.
one_thread <- function(case) {
  packages <- "utils,stats,methods,data.table"
  c(case, list(env = c(R_DATATABLE_NUM_THREADS = "1", R_DEFAULT_PACKAGES = packages)))
}

lapply(
  list(
    "read-100MB-to-genus" = beside_fread(feature_table(80000, 500, lineages = TRUE)),
    "read-100MB-features" = beside_fread(feature_table(80000, 500)),
    "read-100MB-samples-in-rows" = beside_fread(feature_table(20000, 2000, turned = TRUE)),
    "read-10MB-gzip" = reading(gzipped(feature_table(8000, 500, lineages = TRUE))),
    "fn-read_taxa-small" = reading(feature_table(8000, 500, lineages = TRUE)),
    "fn-read_taxa-large" = reading(
      feature_table(80000, 500, lineages = TRUE),
      versus = "fn-read_taxa-small",
      goal = list(speedup = 1 / 12)
    ),
    "fn-read_samples-small" = sample_sheet(100),
    "fn-read_samples-large" = sample_sheet(50000),
    "read-reports-50" = reading(kraken_reports(50)),
    "read-reports-500" = reading(
      kraken_reports(500),
      versus = "read-reports-50",
      goal = list(speedup = 1 / 12)
    )
  ),
  one_thread
)
