# The output of `sylph profile`: a row for each genome in each sample. It has no taxonomy; sylph-tax
# adds one, and writes it like MetaPhlAn.

is_sylph <- function(file) all(c("sample_file", "genome_file") %in% file$keys)

read_sylph <- function(file, request) {
  keys <- c("sample_file", "taxonomic_abundance")
  columns <- read_tool_columns(
    file,
    "the output of `sylph profile`",
    "genome_file",
    keys,
    c(keys[1], "contig_name")
  )
  samples <- column_of(columns, keys[1])
  # Taxonomies name a genome by its accession.
  genomes <- sub("\\.(fa|fna|fasta)(\\.gz)?$", "", sub(".*/", "", columns[[1]]))
  genomes <- sub("^(GC[AF]_[0-9]+\\.[0-9]+)_.*", "\\1", genomes)
  # In a database of viruses, one file holds all genomes, each as a contig.
  pooled <- genomes %in% genomes[duplicated(paste(samples, genomes))]
  contigs <- column_of(columns, "contig_name") %||% genomes
  genomes[pooled] <- sub("[ |].*", "", contigs[pooled])
  profile <- long_profile(file, samples, genomes, list(abundance = column_of(columns, keys[2])))
  replace(profile, "samples", list(samples_from_files(profile$samples)))
}
