# Studies with a known truth.
#
# A design is a function of `seed` and `null`, which draws one data set:
#   tables                   a named list of matrices, samples by taxa
#   samples                  a data frame with the `trait`, and whatever the next three name
#   adjust, cluster, strata  formulas, or NULL
#   causal                   the taxa that go with the trait: none if `null`
#   effect                   their log fold changes, where those are known
#   presence                 likewise, the differences in the share of samples that have them

public <- new.env()
sys.source(file.path("validation", "data.R"), public)

# `draw(null)` gives the tables, samples and causal taxa. Columns are adjusted for by their names.
design <- function(draw) {
  function(seed, null = FALSE) {
    set.seed(seed)
    study <- draw(null)
    given <- \(names) {
      if (any(names %in% names(study$samples))) {
        stats::reformulate(intersect(names, names(study$samples)))
      }
    }
    study$tables <- lapply(study$tables, without_empty_rows)
    roles <- list(adjust = c("confounder", "time"), cluster = "subject", strata = "batch")
    c(study, lapply(roles, given))
  }
}

without_empty_rows <- function(x) {
  has_reads <- rowSums(x) > 0
  if (all(has_reads)) x else x[has_reads, , drop = FALSE]
}

# Keeps each read with the chance `keep`, which is recycled down the columns.
thin <- function(x, keep) replace(x, seq_along(x), stats::rbinom(length(x), x, keep))

pick <- function(x, n = 1) x[sample.int(length(x), n)]

trait_of <- function(study, x) study$samples[rownames(x), "trait"]

# Simulated tables ---------------------------------------------------------------------------------

# The Com-2seq paper's generator. `drawn()` gives arguments that are new for each data set.
generated <- function(..., fold = 2, drawn = \() NULL) {
  fixed <- list(..., n.cores = 1)
  delayedAssign("community", public$throat_means())
  function(null) {
    own <- list(community = community, fold.change = if (null) 1 else fold)
    study <- do.call(combiseq::simulate_study, c(own, fixed, drawn()))
    causal <- study$truth[study$truth$causal, ]
    effect <- stats::setNames(causal$effect, causal$taxon)
    c(study[c("tables", "samples")], list(causal = causal$taxon, effect = effect))
  }
}

# It explains three quarters of the trait's variance.
strong_confounder <- function() list(confounder = rep(0:1, each = 50) + runif(100, -0.5, 0.5))

# Log-normal, with the standard deviation of a trait of two equal groups.
skewed_trait <- function() list(trait = as.vector(scale(rlnorm(100))) / 2)

# 40 subjects with one to six samples, each of which is in one table or both.
uneven_subjects <- function(trait) {
  function() {
    subject <- rep(1:40, sample(6, 40, replace = TRUE, prob = c(4, 3, 2, 1, 1, 1)))
    pattern <- sample(3, length(subject), replace = TRUE, prob = c(2, 1, 1))
    list(subject = subject, trait = trait(subject), overlap = cbind(pattern != 3, pattern != 2))
  }
}

# Real tables, with random labels and planted effects ----------------------------------------------

# Each of these chooses the causal taxa from the tables.

# A share of the taxa that some table has in between `from` and `to` of its samples.
by_prevalence <- function(share = 0.15, from = 0.25, to = 1) {
  function(tables) {
    within <- function(x) {
      present <- colMeans(x > 0)
      colnames(x)[present >= from & present <= to]
    }
    pool <- unique(unlist(lapply(tables, within)))
    pick(pool, round(share * length(pool)))
  }
}

# As many as by_prevalence() would, but every other one of the most abundant.
most_abundant <- function(share) {
  function(tables) {
    n <- length(by_prevalence(share)(tables))
    ranked <- names(sort(colMeans(proportions(tables[[1]], 1)), decreasing = TRUE))
    pick(ranked[seq_len(2 * n)], n)
  }
}

# As many as by_prevalence() would: a taxon, and those that go most with it.
living_together <- function(tables) {
  x <- tables[[1]]
  common <- colnames(x)[colMeans(x > 0) >= 0.25]
  shares <- proportions(x, 1)[, common]
  closeness <- stats::cor(shares[, pick(common)], shares, method = "spearman")
  common[order(-closeness)[seq_len(round(0.15 * length(common)))]]
}

# The paper's M1: up to 20 taxa with a mean share above 0.005.
as_in_paper <- function(tables) {
  share <- rowMeans(sapply(tables, \(x) colMeans(proportions(x, 1))))
  utils::head(sample(names(which(share > 0.005))), 20)
}

# The share of all samples that would lose each taxon of `x` in the group with less of it.
# It has the sign of the `effect`.
lost_carriers <- function(x, effect) {
  sign(effect) * colMeans((x > 0) * rep(1 - exp(-abs(effect)), each = nrow(x))^x)
}

# A causal taxon loses reads in one group: `fold` times in every sample ("abundance"), or all of
# them in half of the samples ("presence"). It is higher in the cases with the chance `rising`.
planted <- function(
  tables,
  fold = 4,
  kinds = "abundance",
  choose = by_prevalence(),
  rising = 0.5,
  n = Inf,
  cases = 0.5
) {
  function(null) {
    ids <- utils::head(sample(unique(unlist(lapply(tables, rownames)))), n)
    trait <- as.numeric(seq_along(ids) <= cases * length(ids))
    own <- lapply(tables, \(x) x[rownames(x) %in% ids, ])
    causal <- if (null) character() else choose(own)
    effect <- ifelse(runif(length(causal)) < rising, 1, -1) * log(fold)
    keep <- exp(outer(trait, effect) - rep(pmax(effect, 0), each = length(ids)))
    presence <- if (length(own) == 1) lost_carriers(own[[1]][, causal], effect)
    for (j in which(sample(kinds, length(causal), replace = TRUE) == "presence")) {
      keep[, j] <- keep[, j] == 1 | runif(length(ids)) < 0.5
      if (length(own) == 1) {
        presence[j] <- sign(effect[j]) * mean(own[[1]][, causal[j]] > 0) / 2
      }
      effect[j] <- NA
    }
    dimnames(keep) <- list(ids, causal)
    own <- lapply(own, \(x) {
      listed <- intersect(causal, colnames(x))
      x[, listed] <- thin(x[, listed], keep[rownames(x), listed])
      x
    })
    samples <- data.frame(trait, row.names = ids)
    effect <- stats::setNames(effect, causal)
    list(tables = own, samples = samples, causal = causal, effect = effect, presence = presence)
  }
}

# Draws with `draw`, and puts `change(table, trait)` in the place of each table.
altered <- function(draw, change) {
  force(draw)
  function(null) {
    study <- draw(null)
    study$tables <- lapply(study$tables, \(x) change(x, trait_of(study, x)))
    replace(study, "presence", list(NULL))
  }
}

shallow_cases <- function(draw, fold) {
  force(fold)
  altered(draw, \(x, trait) thin(x, fold^-trait))
}

as_percent <- function(draw) altered(draw, \(x, trait) 100 * x / pmax(rowSums(x), 1))

# The most abundant taxon rises `fold` times in the cases, whose depth stays as it was.
bloom <- function(draw, fold) {
  function(null) {
    study <- draw(null)
    if (null) {
      return(study)
    }
    top <- names(which.max(colMeans(proportions(study$tables[[1]], 1))))
    study$tables <- lapply(study$tables, \(x) {
      depth <- rowSums(x)
      x <- thin(x, (1 + (fold - 1) * x[, top] / depth)^-trait_of(study, x))
      x[, top] <- x[, top] + depth - rowSums(x)
      x
    })
    study$causal <- union(study$causal, top)
    study$effect[top] <- NA
    replace(study, "presence", list(NULL))
  }
}

# 40 subjects of HMP2 who have eight samples or more, over a `time` from 0 to 1. `trait(arm, time,
# onset)` makes the trait from a subject's random arm and its random time of onset.
repeated <- function(hmp2, trait, fold = 4) {
  counts <- round(hmp2$counts / 100)
  has_reads <- rowSums(counts) > 0
  function(null) {
    subjects <- pick(names(which(table(hmp2$samples$subject) >= 8)), 40)
    rows <- hmp2$samples$subject %in% subjects & has_reads
    subject <- factor(hmp2$samples$subject[rows])
    time <- pmin(hmp2$samples$week[rows] / 50, 1)
    trait <- trait(sample(rep(0:1, 20))[subject], time, runif(40, 0.2, 0.7)[subject])
    x <- counts[rows, ]
    causal <- if (null) character() else by_prevalence()(list(x))
    falls <- runif(length(causal)) < 0.5
    x[, causal] <- thin(x[, causal], fold^-abs(outer(trait, !falls, `-`)))
    list(
      tables = list(stool = x),
      samples = data.frame(trait, time, subject, row.names = rownames(x)),
      causal = causal,
      effect = stats::setNames(ifelse(falls, -1, 1) * log(fold), causal)
    )
  }
}

# The designs --------------------------------------------------------------------------------------

one_table <- function(name, cohort = NULL) {
  study <- public$real_study(name)
  list(counts = study$counts[if (is.null(cohort)) TRUE else study$samples$cohort == cohort, ])
}

scoreboard_designs <- function() {
  origins <- public$paired_tables("origins")
  diet <- public$paired_tables("diet")
  hmp2 <- public$real_study("hmp2")
  few <- by_prevalence(0.1)
  draws <- list(
    "paper-M1" = generated(),
    "paper-M2" = generated(causal = "M2", fold = 1.6),
    "paper-M3" = generated(causal = "M3", fold = 10),
    "paper-partial" = generated(overlap = "partial"),
    "paper-large-shift" = generated(causal = "M2", fold = 10, n = 200),
    "paper-n20" = generated(n = 20, fold = 4),
    "paper-10-90" = generated(n = c(10, 90), fold = 3),
    "paper-skewed" = generated(drawn = skewed_trait),
    "paper-confounder" = generated(fold = 3, confounder.fold = 3, drawn = strong_confounder),
    "paper-pairs" = generated(trait = rep(0:1, 50), subject = rep(1:50, each = 2)),
    "origins" = planted(origins, 2),
    "origins-presence" = planted(origins, kinds = "presence"),
    "origins-one-way" = planted(origins, 2, choose = most_abundant(0.25), rising = 1),
    "diet" = planted(diet),
    "throat" = planted(list(counts = public$throat_counts())),
    "crc" = planted(one_table("crc", "DE-CRC"), 5),
    "crc-presence" = planted(one_table("crc", "CN-CRC"), kinds = "presence"),
    "ibd" = planted(one_table("ibd")),
    "twins-one-way" = planted(one_table("twins"), 3, rising = 0.9),
    "tumour-mixed" = planted(one_table("tumour"), kinds = c("abundance", "presence")),
    "shallow-cases" = shallow_cases(planted(origins, 2, cases = 0.3), 10),
    "shallow-few" = shallow_cases(planted(one_table("ibd"), cases = 0.15), 5),
    "shallow-percent" = as_percent(shallow_cases(
      planted(origins[1], 3, n = 100, cases = 0.25),
      10
    )),
    "bloom-8" = bloom(planted(origins, 3, choose = few, n = 100), 8),
    "bloom-40" = bloom(planted(origins[1], 3, choose = few, n = 100), 40),
    "repeated-arm" = repeated(hmp2, \(arm, time, onset) arm, 8),
    "repeated-switch" = repeated(hmp2, \(arm, time, onset) abs(arm - (time > onset))),
    "repeated-interaction" = repeated(hmp2, \(arm, time, onset) arm * time, 30)
  )
  lapply(draws, design)
}

# The causal taxa above are common ones, which flatters a test that gives rare taxa less weight.
rare_designs <- function() {
  origins <- public$paired_tables("origins")
  rare <- by_prevalence(0.2, 0.08, 0.25)
  draws <- list(
    "rare-crc" = planted(one_table("crc-16s"), 10, choose = rare),
    "rare-origins" = planted(origins, 10, choose = rare)
  )
  lapply(draws, design)
}

stress_designs <- function() {
  origins <- public$paired_tables("origins")
  diet <- public$paired_tables("diet")
  case_rates <- rep(rep(0:1, 4), c(20, 5, 15, 10, 10, 15, 5, 20))
  real <- \(tables, cases) planted(tables, 2, choose = as_in_paper, rising = 1, cases = cases)
  named <- \(x, prefix, make) stats::setNames(lapply(x, make), paste0(prefix, x))
  draws <- c(
    list(
      "n20" = generated(n = 20),
      "groups-10-90" = generated(n = c(10, 90)),
      "depth-3-one" = generated(depth.ratio = c(3, 1)),
      "depth-3-both" = generated(depth.ratio = 3),
      "depth-10-one" = generated(depth.ratio = c(10, 1)),
      "depth-10-both" = generated(depth.ratio = 10),
      "three-levels" = generated(trait = gl(3, 33)),
      "relative" = generated(relative = TRUE),
      "three-a-subject" = generated(trait = rep(0:1, each = 51), subject = rep(1:34, each = 3)),
      "origins-rising" = real(origins, 47.5 / 152),
      "diet-rising" = real(diet, 0.5),
      "confounder" = generated(confounder.fold = 3, drawn = strong_confounder),
      "batches" = generated(trait = case_rates, batch = gl(4, 25)),
      "together-crc" = planted(one_table("crc", "DE-CRC"), 3, choose = living_together, rising = 1),
      "together-16s" = planted(
        one_table("crc-16s"),
        2,
        choose = living_together,
        rising = 0,
        n = 200
      ),
      "together-origins" = planted(origins, 1.6, choose = living_together, rising = 1),
      "uneven-between" = generated(drawn = uneven_subjects(\(subject) subject %% 2)),
      "uneven-within" = generated(drawn = uneven_subjects(\(subject) seq_along(subject) %% 2))
    ),
    named(c(1.5, 1.8, 2), "depth-", \(ratio) generated(depth.ratio = ratio)),
    named(c(1.25, 1.5, 2, 10), "origins-depth-", \(fold) {
      shallow_cases(real(origins, 47.5 / 152), fold)
    })
  )
  lapply(draws, design)
}

# Designs that differ only in their effects have the same data sets without them. This names the
# first such design for each.
same_null <- function(designs) {
  nulls <- lapply(designs, \(design) design(1, TRUE)[c("tables", "samples")])
  sapply(nulls, \(x) names(which(sapply(nulls, identical, x)))[1])
}
