# Whether detections go the right way, in real studies that have a measured load or a known biology.
#
#   Rscript validation/signs.R
#
# No test is given the load. A detection is confirmed, or contradicted, if a rank test of its share
# times the load has |z| > 1.96 with the same, or the other, sign.

helpers <- new.env()
for (file in c("data.R", "results.R")) {
  sys.source(file.path("validation", file), helpers)
}

# `is_case` is NA for a sample in neither group.
with_load <- function(study, is_case) {
  used <- !is.na(is_case) & is.finite(study$samples$load) & rowSums(study$counts) >= 500
  counts <- study$counts[used, ]
  common <- colMeans(counts > 0) >= 0.1
  ranks <- apply(proportions(counts, 1)[, common] * study$samples$load[used], 2, rank)
  z <- stats::cor(ranks, is_case[used])[, 1] * sqrt(sum(used) - 1)
  list(counts = counts[, common], is_case = is_case[used], z = z)
}

by_label <- function(name, variable, cases, control) {
  study <- helpers$real_study(name)
  label <- study$samples[[variable]]
  with_load(study, ifelse(label %in% c(cases, control), label %in% cases, NA))
}

# Each infant's first sample in its first week, and its first from the fifth week on.
preterm <- function() {
  study <- helpers$real_study("preterm")
  day <- study$samples$day
  is_later <- ifelse(day <= 7 | day >= 28, day >= 28, NA)
  is_later[duplicated(cbind(study$samples["infant"], is_later))] <- NA
  with_load(study, is_later)
}

# Genera in a fifth of the samples. Those whose change is known have a z-value of 2 or -2.
vaginosis <- function() {
  study <- helpers$real_study("vaginosis")
  genus <- \(species) sub(" .*", "", species)
  counts <- t(rowsum(t(study$counts), genus(colnames(study$counts))))
  truth <- helpers$read_rows("studies", "vaginosis", "truth.tsv.xz")
  z <- c("bv-associated" = 2, "hv-associated" = -2)[truth$taxon_annotation]
  is_case <- study$samples$study_condition == "bacterial_vaginosis"
  used <- study$samples$study_condition %in% c("bacterial_vaginosis", "healthy")
  list(
    counts = counts[used, colMeans(counts[used, ] > 0) >= 0.2],
    is_case = is_case[used],
    z = tapply(z, genus(rownames(truth)), mean, na.rm = TRUE)
  )
}

studies <- list(
  crohn = by_label("crohn-load", "diagnosis", "CD", "Control"),
  psc = by_label("psc", "diagnosis", c("PSC", "PSC-UC", "PSC-CD"), "mHC"),
  load = by_label("load", "group", "case", "control"),
  preterm = preterm(),
  vaginosis = vaginosis()
)

verdicts <- function(name, against) {
  study <- studies[[name]]
  samples <- data.frame(case = study$is_case, row.names = rownames(study$counts))
  result <- combiseq::test_abundance(
    study$counts,
    ~case,
    samples,
    against = against,
    verbose = FALSE
  )
  rows <- generics::tidy(result)
  if (name == "vaginosis") {
    print(rows[rows$taxon == "Gardnerella", c("taxon", "direction", "q.value")])
  }
  z <- (rows$direction * study$z[rows$taxon])[rows$detected]
  data.frame(
    study = name,
    against,
    baseline = paste(unique(signif(result$analysis$baseline, 2)), collapse = " to "),
    detected = length(z),
    confirmed = sum(z > 1.96, na.rm = TRUE),
    opposite = sum(z < 0, na.rm = TRUE),
    contradicted = sum(z < -1.96, na.rm = TRUE)
  )
}

grid <- expand.grid(names(studies), c("auto", "typical", "total"), stringsAsFactors = FALSE)
helpers$report_rows(do.call(rbind, Map(verdicts, grid[[1]], grid[[2]])), "signs")
