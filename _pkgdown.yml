template:
  bootstrap: 5

reference:
  - title: Read and match data
    contents:
      - read_taxa
      - read_samples
      - match_taxa
      - combiseq-inputs
      - crc_study
      - example_study
  - title: Test which taxa go with a trait
    contents:
      - test_abundance
      - Com2seq
      - locom
      - locom2
      - com_p
  - title: Report and follow up a test
    contents:
      - tidy.combiseq_abundance
      - coef.combiseq_abundance
      - pairwise_contrasts
      - effects_by_table
      - check_reference
      - plot.combiseq_abundance
      - plot_taxa
      - plot_agreement
      - plot_overlap
  - title: Link taxa to metabolites
    contents:
      - test_links
      - tidy.combiseq_links
      - plot.combiseq_links
      - plot_links
  - title: Ordinate several tables together
    contents:
      - combi
      - summary.combiseq_ordination
      - tidy.combiseq_ordination
      - predict.combiseq_ordination
      - anova.combiseq_ordination
      - crossValidate
      - bootstrapLoadings
      - testSharedStructure
      - extractData
  - title: Draw and check an ordination
    contents:
      - plot.combiseq_ordination
      - addLink
      - extractCoords
      - contribPlot
      - inflPlot
      - convPlot
      - checkMeanVarTrend
  - title: Share the results
    contents:
      - write_report
  - title: Simulate and plan a study
    contents:
      - estimate_power
      - plot.combiseq_power
      - simulate_study
      - simulate_views

articles:
  - title: Guides
    navbar: ~
    contents:
      - combiseq
      - designs
      - ordination
      - planning
      - migrating
