# Times the cases whose names match any of the patterns given, or all. See bench/README.md.
#
#   Rscript bench/run.R [--list] [--ours] [PATTERN ...]

harness <- new.env()
sys.source(file.path("bench", "harness.R"), harness)

arguments <- commandArgs(trailingOnly = TRUE)
patterns <- setdiff(arguments, c("--list", "--ours"))
cases <- harness$read_cases()
chosen <- harness$choose_cases(cases, patterns)

if ("--list" %in% arguments) {
  writeLines(chosen)
} else {
  quit(status = harness$run_cases(cases[chosen], with_rivals = !"--ours" %in% arguments))
}
