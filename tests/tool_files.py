"""The same few values as many tools write them. A ~ stands for a tab."""

SHEET = "sample,y\nP1,u\nP2,v\n"
BOTH = {"a": {"P1": 100, "P2": 200}, "b": {"P1": 300, "P2": 400}}
"""What most files here hold, by feature and patient."""


GEO = """!Series_title~"A ""quoted"" series, with commas"
!Sample_title~"P1"~"P2"
!Sample_geo_accession~"GSM1"~"GSM2"
!Sample_characteristics_ch1~"age: 50"~"stage: II"
!Sample_characteristics_ch1~"stage: I"~""
!series_matrix_table_begin
"ID_REF"~"GSM1"~"GSM2"
{}!series_matrix_table_end
"""
TABLES = {
    "featureCounts with a symbol and folders for IDs": (
        "# Program:featureCounts\nGeneid~Chr~Start~End~Strand~Length~gene_name~"
        "star/P1/Aligned.sortedByCoord.out.bam~star/P2/Aligned.sortedByCoord.out.bam\n"
        "a~1;1~5;9~7;12~+;+~50~A~100~200\nb~X~5~9~-~60~B~300~400\n"
    ),
    "featureCounts through R": (
        '"Geneid","Chr","Start","End","Strand","Length","X.bam.P1.sorted.bam","X.bam.P2.sorted.bam"\n'
        ""
        '"a",1,5,9,"+",50,100,200\n"b","X",5,9,"-",60,300,400\n'
    ),
    "nf-core's Salmon": "gene_id~gene_name~P1~P2\na~A~100~200\nb~B~300~400\n",
    "annotations at both ends": (
        "gene,chr,start,P1,P2,baseMean,padj\na,1,5,100,200,150,0.1\nb,X,9,300,400,350,NA\n"
    ),
    "HTSeq through R": '"","P1","P2"\n"a",100,200\n"b",300,400\n"X__no_feature",5,6\n',
    "GEO, by the samples' titles": GEO.format('"a"~100~200\n"b"~300~400\n'),
    "GCT 1.2 from a spreadsheet": (
        "#1.2~~~\n2~2~~\nName~Description~P1~P2\na~7~100~200\nb~8~300~400\n"
    ),
    "Firehose's RSEM": (
        "Hybridization REF~P1~P1~P1~P2~P2~P2\n"
        "gene_id~raw_count~scaled_estimate~transcript_id~raw_count~scaled_estimate~transcript_id\n"
        "a~100~1e-5~uc1~200~2e-5~uc1\nb~300~1e-5~uc2~400~2e-5~uc2\n"
    ),
    "cBioPortal with a blank symbol": (
        "Hugo_Symbol~Entrez_Gene_Id~P1~P2\na~1~100~200\n~b~300~400\n"
    ),
    "GISTIC": "Gene Symbol~Locus ID~Cytoband~P1~P2\na~1~1p36~100~200\nb~2~1q~300~400\n",
    "MaxQuant without LFQ": (
        "Protein IDs~Intensity~Intensity P1~Intensity P2~iBAQ peptides~iBAQ P1~iBAQ P2~"
        "Contaminant\n"
        ""
        "a~300~100~200~4~1~2~\nb~700~300~400~4~3~4~\nc~3~1~2~4~1~1~+\n"
    ),
    "MaxQuant through R": (
        '"Protein.IDs","LFQ.intensity.P1","LFQ.intensity.P2","Reverse"\n'
        '"a",100,200,""\n"b",300,400,""\n"c",1,2,"+"\n'
    ),
    "MaxQuant through Perseus": (
        "LFQ intensity P1~LFQ intensity P2~Protein IDs\n#!{Type}E~E~T\n100~200~a\n300~400~b\n"
    ),
    "DIA-NN 2": (
        "Protein.Group~Protein.Names~Genes~First.Protein.Description~N.Sequences~"
        "N.Proteotypic.Sequences~/d/2024_P1_A1.d~/d/2024_P2_A2.d\n"
        "a~A_HUMAN~~x~3~2~100~200\nb~B_HUMAN~B~y~3~2~300~400\n"
    ),
    "DIA-NN's report": (
        "File.Name~Run~Protein.Group~Genes~PG.MaxLFQ~Precursor.Id\n"
        "x~P1~a~A~100~AK2\nx~P1~a~A~100~CK2\n"
        "y~P2~a~A~200~AK2\nx~P1~b~B~300~DK2\ny~P2~b~B~400~DK2\n"
    ),
    "FragPipe without MaxLFQ": (
        "Protein~Protein ID~Entry Name~Combined Spectral Count~P1 Intensity~P2 Intensity~"
        "P1 Unique Intensity~P2 Unique Intensity\na~a~A~5~100~200~1~2\nb~b~B~5~300~400~3~4\n"
        "contam_sp|c~c~C~5~7~8~3~4\n"
    ),
    "Spectronaut's pivot": (
        "PG.ProteinGroups~PG.Genes~[1] P1.raw.PG.Quantity~[2] P2.raw.PG.Quantity\n"
        "a~A~100~200\nb~B~300~400\n"
    ),
    "Olink with decimal commas, and controls on two plates": (
        "SampleID;OlinkID;Assay;PlateID;NPX\nP1;O1;a;x;100,0\nP2;O1;a;y;200,0\nP1;O2;b;x;300,0\n"
        "P2;O2;b;y;400,0\nP1;O3;Incubation control 1;x;1,5\nCONTROL_SAMPLE_AS;O1;a;x;1,5\n"
        "CONTROL_SAMPLE_AS;O1;a;y;2,5\n"
    ),
    "Olink, wide": (
        "Study;NPX Manager;;;;\nNPX data;;;;;\nPanel;INF;INF;INF;INF;INF\n"
        "Assay;a;b;Inc Ctrl 1;Plate ID;QC Warning\nUniprot ID;P1;P2;;;\nOlinkID;O1;O2;;;\n;;;;;\n"
        "P1;100;300;1;x;Pass\nP2;200;400;1;x;Pass\n;;;;;\nLOD;1;2;;;\nMissing Data freq.;3%;0%;;;\n"
    ),
    "Illumina's GenomeStudio": (
        "[Header]\nGSGX Version~1.9\n[Sample Methylation Profile]\n"
        "TargetID~P1.AVG_Signal~P1.Detection Pval~P2.AVG_Signal~P2.Detection Pval~SYMBOL\n"
        "a~100~0~200~0~A\nb~300~0~400~0~B\n"
    ),
    "p-values with one heading": (
        "ID_REF~P1~Detection Pval~P2~Detection Pval\na~100~0~200~0\nb~300~0~400~0\n"
    ),
    "QIIME with taxonomy": (
        "# Constructed from biom file\n#OTU ID~P1~P2~taxonomy\na~100.0~200.0~k__B; p__F\n"
        "b~300.0~400.0~k__B; p__A\n"
    ),
    "HUMAnN": (
        "# Gene Family~P1_Abundance-RPKs~P2_Abundance-RPKs\nUNMAPPED~9~9\na~100~200\n"
        "a|g__X.s__Y~100~200\nb~300~400\n"
    ),
    "PLINK 2's .raw": (
        "#FID~IID~PAT~MAT~SEX~PHENOTYPE~a~b\n0~P1~0~0~1~-9~100~300\n0~P2~0~0~2~1~200~400\n"
    ),
    "PLINK's .traw": (
        "CHR~SNP~(C)M~POS~COUNTED~ALT~P1_P1~P2_P2\n1~a~0~5~A~G~100~200\n1~b~0~9~T~C~300~400\n"
    ),
    "MetaboAnalyst with classes as numbers": "Sample,Label,a,b\nP1,0,100,300\nP2,1,200,400\n",
    "MetaboAnalyst with samples in columns": "Name,P1,P2\nLabel,0,1\na,100,200\nb,300,400\n",
    "MZmine": (
        "row ID,row m/z,row retention time,P1.mzML Peak area,P2.mzML Peak area\n"
        "a,70.1,1.5,100,200\nb,80.1,2.5,300,400\n"
    ),
    "MetaboAnalyst without a telling corner": "Name,Class,a,b\nP1,0,100,300\nP2,1,200,400\n",
    "MaxQuant, renamed": "Protein IDs,Score,P1,P2,Reverse\na,5,100,200,\nb,5,300,400,\nc,5,7,8,+\n",
    "TMT-Integrator": "Index,NumberPSM,ReferenceIntensity,P1,P2\na,5,20,100,200\nb,5,20,300,400\n",
    "melted by R": "Var1,Var2,value\na,P1,100\nb,P1,300\na,P2,200\nb,P2,400\n",
    "long, features first": "gene,patient_id,tpm\na,P1,100\na,P2,200\nb,P1,300\nb,P2,400\n",
    "long, from R": (
        '"","Sample","Analyte","Concentration","unit"\n'
        '"1","P1","a",100,"mM"\n"2","P1","b",300,"mM"\n'
        '"3","P2","a",200,"mM"\n"4","P2","b",400,"mM"\n'
    ),
    "long, with other words": "subject,cytokine,pg_ml\nP1,a,100\nP1,b,300\nP2,a,200\nP2,b,400\n",
}


EACH = {
    "HTSeq": ("{id}.htseq.counts.gz", "a~{0}\nb~{1}\n__no_feature~7\n"),
    "HTSeq with names": ("counts/{id}.txt", "a~A~{0}\nb~B~{1}\n__ambiguous~~7\n"),
    "STAR": (
        "star/{id}ReadsPerGene.out.tab",
        "N_unmapped~1~1~1\nN_noFeature~1~1~1\na~{0}~1~2\nb~{1}~3~4\n",
    ),
    "Salmon": (
        "salmon/{id}_quant/quant.sf",
        "Name~Length~EffectiveLength~TPM~NumReads\na~9~8.5~1.5~{0}.000\nb~9~8.5~2.5~{1}.000\n",
    ),
    "kallisto": (
        "{id}/abundance.tsv",
        "target_id~length~eff_length~est_counts~tpm\na~9~8~{0}~1\nb~9~8~{1}~2\n",
    ),
    "RSEM": (
        "{id}.genes.results",
        "gene_id~transcript_id(s)~length~effective_length~expected_count~TPM~FPKM\n"
        "a~t1,t2~9~8~{0}.00~1~1\nb~t3~9~8~{1}.00~2~2\n",
    ),
    "featureCounts": (
        "{id}_counts.txt",
        (
            "# Program\n"
            "Geneid~Chr~Start~End~Strand~Length~{id}.bam\na~1~1~2~+~2~{0}\nb~1~1~2~+~2~{1}\n"
        ),
    ),
    "featureCounts with symbols": (
        "{id}.txt",
        "Geneid~Chr~Start~End~Strand~Length~gene_name~{id}.bam\na~1~1~2~+~2~A~{0}\n"
        "b~1~1~2~+~2~B~{1}\n",
    ),
    "Bracken": (
        "{id}.bracken",
        (
            "name~taxonomy_id~taxonomy_lvl~new_est_reads~fraction_total_reads\n"
            "b~1~S~{1}~0.7\na~2~S~{0}~0.3\n"
        ),
    ),
    "two columns of taxa": ("{id}.csv", "taxon,count\nb,{1}\na,{0}\n"),
    "two columns": ("run7_{id}.csv", "gene,count\na,{0}\nb,{1}\n"),
    "two columns, headed by the patient": ("{id}.csv", "gene,{id}\na,{0}\nb,{1}\n"),
}
