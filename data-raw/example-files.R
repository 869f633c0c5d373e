# Makes inst/extdata: a part of the simulated `example_study`, in the formats of QIIME 2 and
# Kraken 2. Run it from the package's root, with the package installed.

study <- combiseq::example_study
folder <- file.path("inst", "extdata")
dir.create(file.path(folder, "kraken"), recursive = TRUE, showWarnings = FALSE)

lineages <- as.matrix(read.table(
  text = "
  Bacteroidota Bacteroidia Bacteroidales Bacteroidaceae Bacteroides
  Bacteroidota Bacteroidia Bacteroidales Prevotellaceae Prevotella
  Bacteroidota Bacteroidia Bacteroidales Rikenellaceae Alistipes
  Bacteroidota Bacteroidia Bacteroidales Tannerellaceae Parabacteroides
  Bacillota Clostridia Eubacteriales Oscillospiraceae Faecalibacterium
  Bacillota Clostridia Eubacteriales Oscillospiraceae Ruminococcus
  Bacillota Clostridia Eubacteriales Oscillospiraceae Subdoligranulum
  Bacillota Clostridia Lachnospirales Lachnospiraceae Blautia
  Bacillota Clostridia Lachnospirales Lachnospiraceae Roseburia
  Bacillota Clostridia Lachnospirales Lachnospiraceae Agathobacter
  Bacillota Clostridia Lachnospirales Lachnospiraceae Anaerostipes
  Bacillota Negativicutes Veillonellales Veillonellaceae Dialister
  Actinomycetota Actinomycetes Bifidobacteriales Bifidobacteriaceae Bifidobacterium
  Pseudomonadota Gammaproteobacteria Enterobacterales Enterobacteriaceae Escherichia
"
))
lineages <- unname(cbind("Bacteria", lineages))
genera <- lineages[, 6]

both <- intersect(rownames(study$amplicon), rownames(study$shotgun))
by_group <- split(both, study$samples[both, "group"])
samples <- unlist(lapply(by_group, head, 12), use.names = FALSE)

# The reads of the genera that are not listed have no name below the domain.
counts_of <- function(table, samples) {
  listed <- table[samples, intersect(genera, colnames(table)), drop = FALSE]
  cbind(listed, other = rowSums(table[samples, , drop = FALSE]) - rowSums(listed))
}
write_rows <- function(head, rows, ...) {
  lines <- c(head, do.call(paste, c(unname(as.list(rows)), sep = "\t")))
  writeLines(lines, file.path(folder, ...))
}

amplicon <- t(counts_of(study$amplicon, samples))
ids <- sprintf("ASV%02d", seq_len(nrow(amplicon)))
write_rows(
  c("# Constructed from biom file", paste(c("#OTU ID", samples), collapse = "\t")),
  data.frame(ids, amplicon),
  "feature-table.tsv"
)
prefixes <- c("d__", "p__", "c__", "o__", "f__", "g__")
taxon <- apply(lineages, 1, \(names) paste0(prefixes, names, collapse = "; "))
taxon <- c(taxon, "d__Bacteria")[match(rownames(amplicon), c(genera, "other"))]
write_rows("Feature ID\tTaxon\tConfidence", data.frame(ids, taxon, 0.99), "taxonomy.tsv")

write_rows(
  c("sample-id\tgroup\tsex\tage", "#q2:types\tcategorical\tcategorical\tnumeric"),
  data.frame(samples, study$samples[samples, c("group", "sex", "age")]),
  "metadata.tsv"
)

# The rows of a report for the clades at `level` and below. The taxids are not NCBI's.
clade_rows <- function(lineages, reads, level = 1) {
  do.call(
    rbind,
    lapply(unique(lineages[, level]), \(name) {
      inside <- lineages[, level] == name
      row <- data.frame(
        clade = sum(reads[inside]),
        own = if (level == 6) sum(reads[inside]) else 0,
        code = c("D", "P", "C", "O", "F", "G")[level],
        name = paste0(strrep("  ", level), name)
      )
      below <- if (level < 6) clade_rows(lineages[inside, , drop = FALSE], reads[inside], level + 1)
      rbind(row, below)
    })
  )
}
human <- c("Eukaryota", "Chordata", "Mammalia", "Primates", "Hominidae", "Homo")
for (sample in samples[-c(1, 2, 23, 24)]) {
  reads <- counts_of(study$shotgun, sample)[1, ]
  listed <- reads[names(reads) != "other"]
  host <- round(sum(reads) / 20)
  rows <- clade_rows(rbind(lineages[match(names(listed), genera), ], human), c(listed, host))
  rows[1, c("clade", "own")] <- c(sum(reads), reads[["other"]])
  rows <- rbind(data.frame(clade = sum(reads) + host, own = 0, code = "R", name = "root"), rows)
  share <- sprintf("%6.2f", 100 * rows$clade / rows$clade[1])
  report <- data.frame(share, rows[1:3], taxid = seq_along(share), rows[4])[rows$clade > 0, ]
  write_rows(NULL, report, "kraken", paste0(sample, ".report"))
}
