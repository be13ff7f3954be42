skip_without_python()

test_that("NA is missing in a logical, integer, double, character and factor column", {
  gap <- function(x) replace(rep_len(x, 48), 2, NA)
  sheet <- make_sheet(
    flag = gap(c(TRUE, FALSE)), count = gap(1:3), dose = gap(c(0.5, 2)), text = gap(c("NA", "b")),
    stage = factor(gap(c("ii", "i")), c("ii", "iii", "i"), ordered = TRUE)
  )
  back <- ow_samples(ow_cohort(make_layers(), sheet))
  expect_identical(back$sample, patients)
  expect_identical(as.list(back[names(sheet)]), as.list(sheet))
})

test_that("a patient whose target is NA is left out of training and predicted, in each type", {
  case <- replace(status == "case", 1:2, NA)
  for (y in list(case, as.integer(case), ifelse(case, "a", "b"), factor(case))) {
    table <- predict(quick_fit(make_cohort(y)))
    expect_identical(table$sample[table$role == "unlabelled"], patients[1:2])
    expect_length(grep("^p_", names(table)), 2)
    expect_identical(class(table$prediction), if (is.character(y)) "factor" else class(y))
    expect_gt(mean(table$prediction == y, na.rm = TRUE), 0.8)
  }
})

test_that("NA in a layer is missing, whatever its type", {
  counts <- matrix(c(1L, NA, 3:6), 2, dimnames = list(c("a", "b"), c("007", "1", "x")))
  cohort <- ow_cohort(list(counts = counts, flags = counts > 3, real = counts / 7))
  expect_identical(ow_matrix(cohort, "X", "counts"), counts + 0)
  expect_identical(ow_matrix(cohort, "X", "flags"), (counts > 3) + 0)
  expect_identical(ow_matrix(cohort, "X", "real"), counts / 7)
})

test_that("a factor with an unused level keeps its meaning, and comes back as that factor", {
  predicted <- predict(shared_fit(), type = "class")
  expect_identical(levels(predicted), c("control", "unused", "case"))
  expect_gt(mean(predicted == status), 0.8)
  expect_identical(levels(predict(shared_fit(), make_layers(2))$prediction), levels(predicted))
  probabilities <- predict(shared_fit(), type = "prob")
  expect_identical(colnames(probabilities), c("control", "case"))
  expect_identical(unname(probabilities[, "case"] > 0.5), unname(predicted == "case"))
})

test_that("text and factors are checked for slips of case, unless their classes are named", {
  y <- replace(ifelse(status == "case", "AD", "ad"), 1, NA)
  expect_refusal(quick_model(make_cohort(y)), "differ only in case")
  expect_refusal(quick_model(make_cohort(factor(y))), "differ only in case")
  named <- ow_cohort(make_layers(), make_sheet(y), classes = list(y = c("AD", "ad")))
  expect_setequal(as.character(predict(quick_model(named), named, "class")), c("AD", "ad"))
})

test_that("a MultiAssayExperiment is joined through its sample map", {
  layers <- make_layers()
  layers$protein <- layers$protein[, -(1:5)]
  cohort <- ow_cohort(make_mae(layers))
  expect_identical(ow_matrix(cohort, "X", "rna")[, patients], layers$rna)
  expect_identical(ow_matrix(cohort, "X", "protein"), layers$protein)
  expect_identical(ow_samples(cohort), data.frame(sample = patients, y = status))
})

test_that("replicates are refused, naming mergeReplicates, which then works", {
  layers <- make_layers()
  layers$protein <- layers$protein[, c(1:48, 7)]
  mae <- make_mae(layers)
  expect_refusal(ow_cohort(mae), "'protein' has replicates of the patient 'P07'.*mergeReplicates")
  merged <- suppressMessages(MultiAssayExperiment::mergeReplicates(mae))
  expect_equal(ow_matrix(merged, "X", "protein")[, patients], make_layers()$protein)
})

test_that("SummarizedExperiments bring their colData, and the assay can be chosen", {
  skip_if_not_installed("SummarizedExperiment")
  layers <- make_layers()
  rna <- SummarizedExperiment::SummarizedExperiment(
    list(first = layers$rna, second = -layers$rna),
    colData = make_sheet(factor(status, c("control", "case", "unused")))
  )
  cohort <- ow_cohort(list(rna = rna, protein = layers$protein), assays = c(rna = "second"))
  expect_identical(ow_matrix(cohort, "X", "rna"), -layers$rna)
  expect_identical(ow_samples(cohort)$y, rna$y)
  expect_refusal(ow_cohort(list(rna = rna), assays = c(rna = "third")), "'first', 'second'")
  expect_refusal(ow_cohort(list(rna = rna), assays = c(dna = "first")), "layers are 'rna'")
})

test_that("a run-length encoded column of colData is kept", {
  mae <- make_mae()
  mae$site <- S4Vectors::Rle(factor(c("south", "north"), c("south", "north")), c(20, 28))
  expect_identical(ow_samples(mae)$site, S4Vectors::decode(mae$site))
})

test_that("the IDs tell when patients are in rows, and may be a column of the sheet", {
  rna <- make_layers()$rna
  cohort <- ow_cohort(list(rna = as.data.frame(t(rna))), data.frame(sample = patients, y = status))
  expect_identical(ow_matrix(cohort, "X", "rna"), rna)
})

test_that("odd names survive, and are never run", {
  odd <- c("a/b", "<b>", "=1+1", "na\u00efve \u03b2", strrep("x", 200), "'); 1/0 #", "NA", "`q()`")
  layers <- make_layers()
  rownames(layers$rna) <- odd
  names(layers) <- odd[c(1, 4)]
  y <- factor(ifelse(status == "case", odd[4], odd[6]))
  fit <- ow_attribute(quick_fit(ow_cohort(layers, make_sheet(y))))
  markers <- ow_get(fit, "biomarkers")
  expect_setequal(markers$feature[markers$layer == odd[4]], odd)
  expect_identical(colnames(predict(fit, layers, type = "prob")), levels(y))
  expect_refusal(ow_get(fit, "__loader__"), "must be one of")
})

test_that("unusable data are refused in one sentence", {
  rna <- make_layers()$rna
  expect_refusal(ow_cohort(list(rna)), "a name for each")
  expect_refusal(ow_cohort(list(rna = unname(rna))), "'rna' needs a name")
  expect_refusal(ow_cohort(list(rna = data.frame(gene = "a", P1 = 1))), "not a matrix of numbers")
  expect_refusal(ow_cohort(list(rna = rna[, c(1, 1:3)])), "repeats the patient ID 'P01'")
  expect_refusal(ow_cohort(list(rna = rna), data.frame(y = status)), "every patient's ID")
  expect_refusal(ow_cohort(list(rna = rna), data.frame(sample = "Q1")), "shares no patient ID")
  expect_refusal(ow_cohort(file.path(tempdir(), "absent.h5mu")), "absent.h5mu")
  expect_refusal(ow_teminet(make_cohort(), "diagnosis"), "no target column 'diagnosis'.*'y'")
  expect_refusal(ow_teminet(make_cohort(), status[-1]), "47 values")
})

test_that("the readers' options apply to R's objects and to files", {
  sheet <- make_sheet(age = 1:48)
  folder <- withr::local_tempfile()
  write_cohort(folder, make_layers(), sheet)
  from_files <- ow_cohort(folder, only = "rna", where = "age>40")
  expect_identical(ow_matrix(from_files, "X", "rna"), make_layers()$rna[, 41:48])
  from_r <- ow_cohort(make_layers(), sheet, only = "rna", where = "age>40")
  expect_identical(from_r$layers, from_files$layers)
  one <- ow_cohort(layers = c(genes = file.path(folder, "rna.csv")), samples = sheet)
  expect_identical(ow_samples(one)$age, 1:48)
  expect_match(ow_get(from_files, "reading_notes")$note, "rna", all = FALSE)
  expect_refusal(ow_cohort(folder, were = "age>40"), "its settings are .*'where'")
})
