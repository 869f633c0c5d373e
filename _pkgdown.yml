template:
  bootstrap: 5

reference:
  - title: Read and match data
    contents: [read_taxa, read_samples, match_taxa, combiseq-inputs, example_study]
  - title: Test which taxa go with a trait
    contents: [Com2seq, locom, locom2, com_p]
