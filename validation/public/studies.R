# More real studies: cohorts, repeated samples, metabolomes and total loads.

steps <- new.env()
sys.source(file.path("validation", "public", "steps.R"), steps)

# The columns that are in the share `present` of samples, or the `most` abundant of those.
common_columns <- function(x, present, most) {
  x <- as.matrix(x)
  x <- x[, colMeans(x > 0) >= present & colSums(x) > 0]
  x[, rank(-colSums(x), ties.method = "first") <= most]
}

# A study's files, in the order of `samples`. `columns` picks and renames its variables.
study_files <- function(counts, samples, columns, metabolome = NULL, most = Inf, present = 0.03) {
  samples <- samples[rownames(samples) %in% rownames(counts), columns, drop = FALSE]
  tables <- list(
    counts.tsv.xz = common_columns(counts[rownames(samples), ], present, most),
    samples.tsv.xz = stats::setNames(samples, names(columns))
  )
  if (!is.null(metabolome)) {
    tables$metabolome.tsv.xz <- signif(metabolome[rownames(samples), ], 4)
  }
  lapply(tables, steps$with_sample_column)
}

# Sums columns that are named by lineage to a rank. The rest go by the last name that they have.
at_rank <- function(x, rank = "g") {
  last <- steps$last_named(colnames(x), rank)
  names <- ifelse(startsWith(last, rank), "", "unclassified_")
  steps$sum_columns(x, sub("_$", "", paste0(names, substring(last, 4))), sorted = TRUE)
}

crc <- function() {
  samples <- steps$read_object("crc-samples")
  rownames(samples) <- make.names(samples$Sample_ID)
  columns <- c(group = "Group", cohort = "Study", age = "Age", sex = "Gender", bmi = "BMI")
  study_files(steps$read_object("crc-counts"), samples, columns)
}

crc_16s <- function() {
  counts <- steps$read_text("crc-16s-counts", sep = ",")
  study_files(counts, steps$read_text("crc-16s-samples"), c(group = "disease"))
}

from_mlrepo <- function(name, ..., rank = "g", most = Inf) {
  function() {
    counts <- at_rank(t(steps$read_text(paste0(name, "-counts"), quote = "")), rank)
    samples <- steps$read_text(paste0(name, "-samples"), quote = "", colClasses = "character")
    samples$Var <- gsub("'", "", samples$Var)
    samples <- samples[intersect(rownames(counts), rownames(samples)), , drop = FALSE]
    study_files(counts, samples, c(group = "Var", ...), most = most)
  }
}

# Shares times reads, so these are not true counts.
hmp2 <- function() {
  samples <- steps$read_text("hmp2-samples")
  shares <- as.matrix(steps$read_text("hmp2-shares"))[rownames(samples), ]
  columns <- c(
    group = "diagnosis",
    subject = "participant_id",
    week = "week_num",
    antibiotics = "antibiotics",
    age = "age",
    sex = "sex"
  )
  study_files(round(shares * samples$reads), samples, columns)
}

curated_samples <- function(name) {
  utils::read.delim(steps$download(paste0(name, "-samples")), row.names = "Sample")
}

curated_metabolome <- function(name, samples, most = Inf) {
  x <- steps$read_text(paste0(name, "-metabolome"))[samples, ]
  common_columns(x, 0.1, most)
}

from_curated <- function(name, columns = c(group = "Study.Group")) {
  function() {
    counts <- at_rank(steps$read_text(paste0(name, "-counts")))
    metabolome <- curated_metabolome(name, rownames(counts))
    study_files(counts, curated_samples(name), columns, metabolome, most = 400)
  }
}

# The genera that PALM's authors kept. Their metabolites are normal scores already.
from_palm <- function(name, key, ..., normalised = TRUE) {
  function() {
    palm <- steps$read_objects("palm")
    counts <- at_rank(palm$otu_data_lst[[key]])
    metabolome <- if (normalised) {
      utils::head(palm$cmpd_data_lst[[key]], c(NA, 200))
    } else {
      curated_metabolome(name, rownames(counts), most = 200)
    }
    study_files(counts, curated_samples(name), c(group = "Study.Group", ...), metabolome)
  }
}

total_load <- function() {
  study <- steps$read_object("load")[[2]]
  study$meta$load <- signif(rowSums(study$counts_abs), 5)
  study_files(study$counts, study$meta, c(group = "group", load = "load"))
}

crohn_load <- function() {
  study <- steps$read_object("crohn-load")
  columns <- c(diagnosis = "Health.status", load = "Average.cell.count..per.gram.of.frozen.feces.")
  study_files(t(study$counts), study$metadata, columns, present = 0)
}

# Counts from absolute abundances: each sample's least whole numbers that are in their proportions.
as_reads <- function(cells) {
  t(apply(cells, 1, \(x) {
    x <- x / min(x[x > 0])
    round(x * Find(\(least) all(abs(least * x - round(least * x)) < 0.01), 1:100))
  }))
}

psc <- function() {
  counts <- as_reads(as.matrix(steps$read_text("psc-cells")))
  samples <- utils::read.csv(steps$download("psc-samples"), fileEncoding = "latin1")
  samples <- `rownames<-`(samples[match(rownames(counts), samples[[1]]), ], rownames(counts))
  columns <- c(diagnosis = "Diagnosis", load = "Average.faecal.cell.count..cells.g.")
  study_files(counts, samples, columns, present = 0)
}

preterm <- function() {
  table <- utils::read.csv(steps$download("preterm-cells"), skip = 1)
  table <- table[nzchar(table$OTU_ID), ]
  cells <- t(table[startsWith(names(table), "NICU_")])
  colnames(cells) <- table$OTU_ID
  runs <- utils::read.delim(steps$download("preterm-runs"))
  names <- rownames(cells)
  samples <- data.frame(
    infant = paste0("i", substr(names, 6, 8)),
    day = as.integer(substr(names, 10, 11)),
    read_depth = runs$read_count[match(names, sub("_bac16S.*", "", basename(runs$submitted_ftp)))],
    load = rowSums(cells)
  )
  counts <- as_reads(cells[!is.na(samples$read_depth), ])
  study_files(
    counts,
    stats::na.omit(samples),
    stats::setNames(nm = names(samples)),
    present = 0.004
  )
}

vaginosis <- function() {
  counts <- t(steps$read_text("vaginosis-counts"))
  columns <- stats::setNames(nm = c("study_condition", "nugent_score", "ph"))
  taxa <- steps$read_text("vaginosis-taxa")
  truth <- data.frame(taxon = rownames(taxa), taxa["taxon_annotation"])
  files <- study_files(counts, steps$read_text("vaginosis-samples"), columns, present = 0)
  c(files, list(truth.tsv.xz = truth))
}

# The shotgun genera of each body site: shares times reads, so these are not true counts.
hmp_sites <- function() {
  sites <- lapply(steps$read_object("hmp-shotgun"), \(x) {
    methods::as(phyloseq::otu_table(x), "matrix")
  })
  genera <- unique(unlist(lapply(sites, \(x) sort(grep("^g__", rownames(x), value = TRUE)))))
  counts <- do.call(rbind, lapply(sites, \(x) t(x[match(genera, rownames(x)), ])))
  counts[is.na(counts)] <- 0
  colnames(counts) <- substring(genera, 4)
  samples <- data.frame(site = rep(names(sites), sapply(sites, ncol)), row.names = rownames(counts))
  files <- study_files(counts, samples, c(site = "site"), present = 0.005)
  stats::setNames(files, c("shotgun.tsv.xz", "samples.tsv.xz"))
}

list(
  "studies/crc" = crc,
  "studies/crc-16s" = crc_16s,
  "studies/tumour" = from_mlrepo("tumour", subject = "ControlVar"),
  "studies/ibd" = from_mlrepo("ibd"),
  "studies/twins" = from_mlrepo("twins", family = "ControlVar"),
  "studies/cirrhosis" = from_mlrepo("cirrhosis", rank = "s", most = 700),
  "studies/hmp2" = hmp2,
  "studies/infants" = from_curated(
    "infants",
    c(group = "diet", subject = "Subject", month = "Age", sex = "Gender")
  ),
  "studies/gastrectomy" = from_curated("gastrectomy"),
  "studies/autism" = from_curated("autism"),
  "studies/crc-metabolome" = from_palm("crc-metabolome", "YACHIDA_CRC_2019", normalised = FALSE),
  "studies/ibd-metabolome" = from_palm("ibd-metabolome", "FRANZOSA_IBD_2019"),
  "studies/hmp2-metabolome" = from_palm(
    "hmp2-metabolome",
    "iHMP_IBDMDB_2019",
    subject = "Subject",
    week = "week_num"
  ),
  "studies/load" = total_load,
  "studies/crohn-load" = crohn_load,
  "studies/psc" = psc,
  "studies/preterm" = preterm,
  "studies/vaginosis" = vaginosis,
  "studies/hmp-both" = hmp_sites
)
