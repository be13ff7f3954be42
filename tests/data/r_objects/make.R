# The same invented counts in each of R's usual containers. Run in this folder: Rscript make.R
counts <- matrix(c(100L, 300L, 200L, NA), 2, dimnames = list(c("a", "b"), c("P1", "P2")))
samples <- data.frame(y = factor(c("u", "v")), age = c(50, NA), row.names = colnames(counts))
saveRDS(counts, "matrix.rds")
saveRDS(as.data.frame(t(counts)), "frame.rds")
saveRDS(samples, "sheet.rds")
saveRDS(Biobase::ExpressionSet(counts, Biobase::AnnotatedDataFrame(samples)), "eset.rds")
ranges <- GenomicRanges::GRanges("1", IRanges::IRanges(1:2, 5:6, names = rownames(counts)))
assays <- list(tpm = counts / 7, counts = counts)
saveRDS(SummarizedExperiment::SummarizedExperiment(assays, rowRanges = ranges, colData = samples), "ranged.rds")
counts[2, 2] <- 400L
saveRDS(edgeR::DGEList(counts, samples = samples), "dgelist.rds")
saveRDS(DESeq2::DESeqDataSetFromMatrix(counts, samples, ~1), "deseq.rds")
