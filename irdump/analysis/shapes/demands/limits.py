"""What TensorFlow's shape functions demand of each input of an op. `derived.py` explains the notation.

Written by tests/tools/derive_input_limits.py from what TensorFlow refuses. Do not edit.
"""

RANKS = {
    "0": """
        BoostedTreesGetEnsembleStates BoostedTreesQuantileStreamResourceDeserialize
        BoostedTreesQuantileStreamResourceGetBucketBoundaries BoostedTreesSerializeEnsemble CollateTPUEmbeddingMemory
        ConfigureTPUEmbeddingMemory ConnectTPUEmbeddingHosts CountUpTo DTensorSetGlobalTPUArray DatasetToSingleElement
        DecodeBmp DecodeGif DecodeImage DecodeJpeg DecodeJxl DecodePng DecodeWav DecodeWebP DeleteSessionTensor
        ExtractJpegShape GetElementAtIndex GetSessionTensor IsBoostedTreesEnsembleInitialized
        IsBoostedTreesQuantileStreamResourceInitialized IteratorGetNext IteratorGetNextSync ListSnapshotChunksDataset
        LoadDataset LookupTableExportV2 LookupTableFindV2 LookupTableInsertV2 LookupTableSizeV2 LoopCond
        MultiDeviceIteratorGetNextFromShard OptionalGetValue PrintV2 ReadFile ReaderNumRecordsProducedV2
        ReaderNumWorkUnitsCompletedV2 ReaderResetV2 ReaderSerializeStateV2 ReduceDataset RefSelect SnapshotChunkDataset
        TensorArrayV2 TensorArrayV3 UncompressElement _ConfigureDistributedTPU _InitializeHostForDistributedTPU
        _SetGlobalTPUArray
    """,
    "0 0": """
        BoostedTreesQuantileStreamResourceFlush ExperimentalRandomDataset ExperimentalSleepDataset FinalizeTPUEmbedding
        FinalizeTPUEmbeddingV2 GenerateVocabRemapping InitializeTableFromDataset InitializeTableFromTextFileV2
        RandomDataset ReaderReadV2 ReaderRestoreStateV2 Restore ShardedFilespec SleepDataset SnapshotDatasetReader
        WriteFile
    """,
    "0 0 0": """
        BoostedTreesCreateEnsemble BoostedTreesCreateQuantileStreamResource BoostedTreesDeserializeEnsemble
        CudnnRNNParamsSize ExperimentalSqlDataset LinSpace RandomDatasetV2 Range RangeDataset ReaderReadUpToV2
        RestoreSlice ShardedFilename SobolSample SqlDataset
    """,
    "0 1": "DecodeAndCropJpeg Save",
    "0 1 1": "DTensorRestoreV2 InitializeTableV2 RestoreV2 SaveSlices SaveV2 XlaRngBitGenerator",
    "0 1 1+": "LookupTableImportV2",
    "0 1+": "Concat LookupTableRemoveV2",
    "0 1+ 0 0": "QuantizedConcat",
    "0 1+ 1+": "_MklConcat",
    "0 2": "BoostedTreesQuantileStreamResourceAddSummaries",
    "0-1": """
        AnonymousMutableDenseHashTable EmptyTensorList ExperimentalMatchingFilesDataset MatchingFiles
        MatchingFilesDataset MutableDenseHashTableV2 TensorListReserve
    """,
    "0-1 0 0": "TFRecordDataset TextLineDataset",
    "0-1 0 0 0 0": "FixedLengthRecordDataset FixedLengthRecordDatasetV2",
    "0-1 0 0 0 0 0 0 1 0-1": "CSVDataset ExperimentalCSVDataset",
    "0-1 0 0 0 0 0 0 1 0-1 1": "CSVDatasetV2",
    "0-1 0 0 0-1": "TFRecordDatasetV2",
    "0-1 0-1": "ParseSequenceExampleV2",
    "0-1 0-1 0-1": "RaggedRange",
    "0-1 _ 0-1": "RandomIndexShuffle",
    "0-1 _ _ 0-1": "RaggedTensorToTensor",
    "0-2 0": "DenseBincount",
    "0-2 0-2": "SoftmaxCrossEntropyWithLogits",
    "0-4": "TPUPartitionedOutputV2",
    "1": """
        AudioMicrofrontend AvgPoolGrad BarrierClose BarrierIncompleteSize BarrierReadySize BoostedTreesBucketize
        Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput Empty InvertPermutation KernelLabelRequired
        LookupTableExport LookupTableImport LookupTableInsert LookupTableSize NonDeterministicInts QueueClose QueueSize
        RandomGamma RandomPoisson RandomPoissonV2 RandomStandardNormal RandomUniform ReaderNumRecordsProduced
        ReaderNumWorkUnitsCompleted ReaderReset ReaderSerializeState RiscRandomUniform SdcaFprint StackClose
        StackCloseV2 StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg StridedSliceGrad
        TakeManySparseFromTensorsMap TensorArrayCloseV2 TensorArrayCloseV3 TensorArrayGradV2 TensorArrayGradV3
        TensorArrayGradWithShape TensorArraySizeV2 TensorArraySizeV3 TruncatedNormal Unique _MklAvgPoolGrad
        _MklConv2DBackpropInput _MklConv3DBackpropInputV2 _MklDepthwiseConv2dNativeBackpropInput _MklNativeAvgPoolGrad
        _MklNativeConv2DBackpropInput _MklNativeConv3DBackpropInputV2 _MklNativeDepthwiseConv2dNativeBackpropInput
        _NcclBroadcastRecv _WaitForDistributedTPU
    """,
    "1 0": """
        Fill InitializeTableFromTextFile MergeV2Checkpoints ReaderRestoreState StringSplit StringSplitV2
        TensorArrayConcatV2 TensorArrayConcatV3
    """,
    "1 0 0": "RandomUniformInt TensorArrayReadV2 TensorArrayReadV3",
    "1 0 _ 0": "TensorArrayWriteV2 TensorArrayWriteV3",
    "1 0-1 0-1 0-1 0-1": "ParameterizedTruncatedNormal",
    "1 1": """
        BroadcastArgs BroadcastGradientArgs ListDiff ParseExample ParseSequenceExample RaggedFillEmptyRowsGrad
        ReaderRead SparseFillEmptyRowsGrad StatelessParameterizedTruncatedNormal StatelessRandomBinomial
        StatelessRandomGammaV2 StatelessRandomNormal StatelessRandomPoisson StatelessRandomUniform
        StatelessRandomUniformFullInt StatelessTruncatedNormal StringNGrams UnicodeEncode
    """,
    "1 1 0": "BoostedTreesMakeQuantileSummaries ReaderReadUpTo TensorArrayGatherV2 TensorArrayGatherV3",
    "1 1 0 0": "RaggedFillEmptyRows StatelessRandomUniformInt",
    "1 1 1": "InitializeTable",
    "1 1 1 0": """
        StatelessRandomGammaV3 StatelessRandomNormalV2 StatelessRandomUniformFullIntV2 StatelessRandomUniformV2
        StatelessTruncatedNormalV2
    """,
    "1 1 1 0 0 0": "StatelessRandomUniformIntV2",
    "1 1 1 0 2": "XlaSparseDenseMatmul",
    "1 1 1 1 1 1": "GetMinibatchesInCsrWithPhysicalReplica",
    "1 1 1 1 1 2": "XlaSparseDenseMatmulCustomCombinerOnTcWithCsrInput",
    "1 1 1 1 2 0": "XlaSparseDenseMatmulWithCsrInput XlaSparseDenseMatmulWithStaticBufferSize",
    "1 1 1 1 2 1": "XlaSparseDenseMatmulPositionalWeightedWithCsrInput",
    "1 1 1 1 2 2 1 2 2 _ 1": "XlaSparseDenseMatmulPositionalWeightedGradWithAdagradAndCsrInput",
    "1 1 1+": "BarrierInsertMany",
    "1 1 1+ 0": "TensorArrayScatterV3",
    "1 1 _ 0": "TensorArrayScatterV2",
    "1 1+": "RaggedGather RaggedTensorToSparse RaggedTensorToVariant TensorListPushBackBatch",
    "1 2 1 1 0 0 0 0": "BoostedTreesSparseCalculateBestFeatureSplit",
    "1 2 2 1": "BoostedTreesMakeStatsSummary",
    "1 2 2 2 1 1": "BoostedTreesSparseAggregateStats",
    "1 3": "SampleDistortedBoundingBox",
    "1 3 0": "SampleDistortedBoundingBoxV2",
    "1 3 0 0 0": "BoostedTreesCalculateBestGainsPerFeature",
    "1 3 0 1": "StatelessSampleDistortedBoundingBox",
    "1 4 0 0 0 0": "BoostedTreesCalculateBestFeatureSplit",
    "1 4 1 1 0 0 0 0": "BoostedTreesCalculateBestFeatureSplitV2",
    "1 4 4": "Conv2DBackpropInput",
    "1 5": "AvgPool3DGrad _MklAvgPool3DGrad _MklNativeAvgPool3DGrad",
    "1 _ 0-1": "LookupTableFind",
    "1 _ 1 0": "TensorArraySplitV2 TensorArraySplitV3",
    "1+": """
        Batch CollectiveGather CollectiveGatherV2 CollectiveReduceScatterV2 DeserializeSparse Diag FFT FFTND Gather
        HSVToRGB IFFT IFFTND IRFFTND LogSoftmax MapDefun MatrixDiag NthElement RFFTND RGBToHSV Softmax SplitV TopK
        TopKV2 Unbatch Unpack _MklSoftmax
    """,
    "1+ 0": "ConcatV2 Fingerprint RiscConcat",
    "1+ 0 0 0": "QuantizedConcatV2",
    "1+ 0-1 0 0 0": "MatrixDiagV2 MatrixDiagV3",
    "1+ 0-1 0-1": "Roll",
    "1+ 0-1 1": "TensorListSplit",
    "1+ 1": "IRFFT RFFT SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum",
    "1+ 1 1": "FakeQuantWithMinMaxVarsPerChannel SparseSegmentMean SparseSegmentSqrtN SparseSegmentSum",
    "1+ 1 1 0": """
        SparseSegmentMeanGrad SparseSegmentMeanGradV2 SparseSegmentMeanWithNumSegments SparseSegmentSqrtNGrad
        SparseSegmentSqrtNGradV2 SparseSegmentSqrtNWithNumSegments SparseSegmentSumGrad SparseSegmentSumGradV2
        SparseSegmentSumWithNumSegments
    """,
    "1+ 1+": """
        Cross ScatterNdNonAliasingAdd TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub
        TensorScatterUpdate
    """,
    "1+ 1+ 1": "ScatterNd",
    "1+ 1+ 1+ 0": "_MklConcatV2",
    "1+ _ 0": "GatherV2",
    "2": """
        AllCandidateSampler AudioSpectrogram DeserializeManySparse FixedUnigramCandidateSampler KthOrderStatistic
        LearnedUnigramCandidateSampler LoadTPUEmbeddingStochasticGradientDescentParameters LogUniformCandidateSampler
        MakeUnique SparseCountSparseOutput SparseDenseCwiseAdd SparseDenseCwiseDiv SparseDenseCwiseMul
        ThreadUnsafeUnigramCandidateSampler TopKUnique TopKWithUnique UniformCandidateSampler
    """,
    "2 0": "EncodeWav Multinomial",
    "2 0 1": "StatelessMultinomial",
    "2 1": "ComputeAccidentalHits InTopK InTopKV2 SparseSoftmaxCrossEntropyWithLogits",
    "2 1 0": "NonMaxSuppression",
    "2 1 0 0": "NonMaxSuppressionV2",
    "2 1 0 0 0": "NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionWithOverlaps",
    "2 1 0 0 0 0": "NonMaxSuppressionV5",
    "2 1 1": """
        AddManySparseToTensorsMap AddSparseToTensorsMap SerializeManySparse SerializeSparse SparseConcat SparseReorder
        SparseReshape SparseSoftmax
    """,
    "2 1 1 0": "SparseFillEmptyRows",
    "2 1 1 2": "SparseTensorDenseMatMul",
    "2 1 1 2 1 1": "EditDistance SparseSparseMaximum SparseSparseMinimum SparseToSparseSetOperation",
    "2 2": """
        GRUBlockCell LSTMBlockCell LSTMBlockCellGrad LoadTPUEmbeddingAdagradParameters
        LoadTPUEmbeddingFrequencyEstimatorParameters LoadTPUEmbeddingMomentumParameters
        LoadTPUEmbeddingProximalAdagradParameters LowerBound MatMul RiscDot SparseMatMul UpperBound _FusedMatMul
        _MklFusedMatMul _MklMatMul _MklNativeFusedMatMul
    """,
    "2 2 0 0 0 0": "QuantizedMatMul",
    "2 2 0 0 0-1 0-1 0-1 0-1": "UniformQuantizedDot",
    "2 2 0-1 0-1": "UniformQuantizedDotHybrid",
    "2 2 1 0 0 0 0": """
        QuantizedMatMulWithBias QuantizedMatMulWithBiasAndRelu _MklQuantizedMatMulWithBias
        _MklQuantizedMatMulWithBiasAndRelu
    """,
    "2 2 1 0 0 0 0 0 0": """
        QuantizedMatMulWithBiasAndDequantize QuantizedMatMulWithBiasAndReluAndRequantize
        QuantizedMatMulWithBiasAndRequantize _MklQuantizedMatMulWithBiasAndDequantize
        _MklQuantizedMatMulWithBiasAndReluAndRequantize _MklQuantizedMatMulWithBiasAndRequantize
    """,
    "2 2 2": """
        GRUBlockCellGrad LoadTPUEmbeddingADAMParameters LoadTPUEmbeddingAdadeltaParameters
        LoadTPUEmbeddingAdagradMomentumParameters LoadTPUEmbeddingFTRLParameters LoadTPUEmbeddingProximalYogiParameters
        LoadTPUEmbeddingRMSPropParameters
    """,
    "2 2 2 2": "LoadTPUEmbeddingCenteredRMSPropParameters LoadTPUEmbeddingMDLAdagradLightParameters",
    "2+": """
        BiasAddGrad Cholesky CholeskyGrad Eig FFT2D IFFT2D LogMatrixDeterminant Lu MatrixDeterminant MatrixDiagPart
        MatrixExponential MatrixInverse MatrixLogarithm MatrixSquareRoot Qr SelfAdjointEig SelfAdjointEigV2 Svd
    """,
    "2+ 0-1 0": "MatrixDiagPartV2 MatrixDiagPartV3",
    "2+ 1": "BiasAdd BiasAddV1 IRFFT2D RFFT2D",
    "2+ 1 0 0 0 0": "QuantizedBiasAdd",
    "2+ 1+": "MatrixSetDiag",
    "2+ 1+ 0-1": "MatrixSetDiagV2 MatrixSetDiagV3",
    "2+ 2 1 1": "DenseToSparseSetOperation",
    "2+ 2+": """
        BandedTriangularSolve BatchMatMul BatchMatMulV2 BatchMatMulV3 DenseToDenseSetOperation MatrixSolve
        MatrixTriangularSolve TridiagonalSolve _MklBatchMatMul _MklBatchMatMulV2 _MklFusedBatchMatMulV2
    """,
    "2+ 2+ 0": "MatrixSolveLs",
    "2+ 2+ 0 0 0-1 0-1 0-1 0-1": "UniformQuantizedConvolution",
    "2+ 2+ 0-1 0-1": "UniformQuantizedConvolutionHybrid",
    "2+ 2+ 2+ 2+": "TridiagonalMatMul",
    "2-6": "DiagPart",
    "3": "EncodeJpeg EncodeJpegVariableQuality",
    "3 0": "Mfcc",
    "3 1": "CTCBeamSearchDecoder CTCGreedyDecoder RandomCrop",
    "3 2 1 1": "CTCLoss CTCLossV2",
    "3 3 _ 1": "CudnnRNN CudnnRNNV2",
    "3 3 _ 1 1": "CudnnRNNV3",
    "3+": "AdjustHue AdjustSaturation AllToAll DrawBoundingBoxesV2 EncodePng FFT3D IFFT3D",
    "3+ 0": "AdjustContrastv2",
    "3+ 0 0 0": "AdjustContrast",
    "3+ 1": "IRFFT3D RFFT3D",
    "4": """
        AvgPool Conv2DBackpropInputV2 ExtractImagePatches FractionalAvgPool FractionalMaxPool FractionalMaxPoolGrad LRN
        MaxPool MaxPoolGrad MaxPoolGradV2 MaxPoolGradWithArgmax MaxPoolWithArgmax _MklAvgPool _MklMaxPool
        _MklMaxPoolGrad _MklNativeAvgPool _MklNativeMaxPool _MklNativeMaxPoolGrad _MklQuantizedMaxPool
    """,
    "4 0 0": "QuantizedAvgPool QuantizedInstanceNorm QuantizedMaxPool _MklQuantizedAvgPool",
    "4 1": """
        ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad ScaleAndTranslate
        _MklConv2DBackpropFilterWithBias _MklNativeConv2DBackpropFilterWithBias __MklDummyConv2DBackpropFilterWithBias
    """,
    "4 1 0 0": "QuantizedResizeBilinear",
    "4 1 1": """
        FusedBatchNorm FusedBatchNormV2 MaxPoolV2 _FusedBatchNormEx _MklFusedBatchNorm _MklFusedBatchNormEx
        _MklFusedBatchNormV2 _MklFusedBatchNormV3 _MklNativeFusedBatchNorm _MklNativeFusedBatchNormEx
        _MklNativeFusedBatchNormV2 _MklNativeFusedBatchNormV3
    """,
    "4 1 1 1 1": "BatchNormWithGlobalNormalization",
    "4 1 1 1 4": "BatchNormWithGlobalNormalizationGrad",
    "4 1 2": "ExtractGlimpse ExtractGlimpseV2",
    "4 2": "BatchToSpace SpaceToBatch",
    "4 2 1 1": "CropAndResize",
    "4 3": "Dilation2D DrawBoundingBoxes",
    "4 3 0 0 0 0": "CombinedNonMaxSuppression",
    "4 4": """
        Conv2D DepthwiseConv2dNative MaxPoolGradGrad QuantizedDepthwiseConv2D QuantizedDepthwiseConv2DWithBias
        QuantizedDepthwiseConv2DWithBiasAndRelu QuantizedDepthwiseConv2DWithBiasAndReluAndRequantize _FusedConv2D
        _FusedDepthwiseConv2dNative _MklConv2D _MklConv2DWithBias _MklDepthwiseConv2dNative _MklFusedConv2D
        _MklFusedDepthwiseConv2dNative _MklNativeConv2D _MklNativeConv2DWithBias _MklNativeDepthwiseConv2dNative
        _MklNativeFusedConv2D _MklNativeFusedDepthwiseConv2dNative _MklNativePadWithConv2D _MklNativePadWithFusedConv2D
        _MklPadWithConv2D _MklPadWithFusedConv2D __MklDummyConv2DWithBias __MklDummyPadWithConv2D
        __MklDummyPadWithFusedConv2D
    """,
    "4 4 0 0 0 0": "QuantizedConv2D _MklQuantizedConv2D",
    "4 4 0 0 0 0 0 0": "QuantizedConv2DAndRequantize",
    "4 4 0 0 0-1 0-1": """
        QuantizedConv2DAndRelu QuantizedConv2DPerChannel _MklQuantizedConv2DAndRelu _MklQuantizedConv2DPerChannel
        _MklQuantizedDepthwiseConv2D
    """,
    "4 4 0 0 0-1 0-1 0 0": """
        QuantizedConv2DAndReluAndRequantize _MklQuantizedConv2DAndReluAndRequantize _MklQuantizedConv2DAndRequantize
    """,
    "4 4 1 0 0 0-1 0-1": """
        QuantizedConv2DWithBias QuantizedConv2DWithBiasAndRelu QuantizedConv2DWithBiasSumAndRelu
        _MklQuantizedConv2DWithBias _MklQuantizedConv2DWithBiasAndRelu _MklQuantizedConv2DWithBiasAndRequantize
        _MklQuantizedConv2DWithBiasSumAndRelu _MklQuantizedDepthwiseConv2DWithBias
        _MklQuantizedDepthwiseConv2DWithBiasAndRelu
    """,
    "4 4 1 0 0 0-1 0-1 0 0": """
        QuantizedConv2DWithBiasAndReluAndRequantize QuantizedConv2DWithBiasAndRequantize
        QuantizedConv2DWithBiasSignedSumAndReluAndRequantize QuantizedConv2DWithBiasSumAndReluAndRequantize
        _MklQuantizedConv2DWithBiasAndReluAndRequantize _MklQuantizedConv2DWithBiasSignedSumAndReluAndRequantize
        _MklQuantizedConv2DWithBiasSumAndReluAndRequantize _MklQuantizedDepthwiseConv2DWithBiasAndReluAndRequantize
    """,
    "4 4 1 1 1": """
        FusedBatchNormGrad FusedBatchNormGradV2 _MklFusedBatchNormGrad _MklFusedBatchNormGradV2 _MklFusedBatchNormGradV3
        _MklNativeFusedBatchNormGrad _MklNativeFusedBatchNormGradV2 _MklNativeFusedBatchNormGradV3
    """,
    "4 4 2 3 0 0 0": "GenerateBoundingBoxProposals",
    "4 4 4": "LRNGrad",
    "4 _ 1": "ImageProjectiveTransformV2 ImageProjectiveTransformV3",
    "4 _ 4": "MaxPoolGradGradWithArgmax",
    "4 _ _ 1 1": "MaxPoolGradGradV2",
    "4 _ _ 1 _ _ 1 _ _ 1 _ _ 1": "QuantizedBatchNormWithGlobalNormalization",
    "4-5": "DepthToSpace SpaceToDepth",
    "4-5 1 1": "FusedBatchNormV3",
    "4-5 4-5 1 1 1": "FusedBatchNormGradV3 _FusedBatchNormGradEx",
    "5": """
        AvgPool3D Conv3DBackpropInput ExtractVolumePatches MaxPool3D MaxPool3DGrad _MklAvgPool3D _MklMaxPool3D
        _MklMaxPool3DGrad _MklNativeAvgPool3D _MklNativeMaxPool3D _MklNativeMaxPool3DGrad _QuantizedMaxPool3D
    """,
    "5 5": "Conv3D MaxPool3DGradGrad _FusedConv3D _MklConv3D _MklNativeConv3D _MklNativeFusedConv3D",
    "_ 0": """
        AccumulatorApplyGradient AccumulatorSetGlobalStep AccumulatorTakeGradient ApplyGradientDescent ArgMax ArgMin
        AssertCardinalityDataset BatchDataset Bincount BytesProducedStatsDataset CacheDataset
        ExperimentalBytesProducedStatsDataset ExperimentalLatencyStatsDataset LatencyStatsDataset LoadAndRemapMatrix
        PaddedBatchDataset PrefetchDataset RefSwitch RegexFullMatch RepeatDataset ResourceAccumulatorApplyGradient
        ResourceAccumulatorSetGlobalStep ResourceAccumulatorTakeGradient ResourceApplyGradientDescent SaveDataset
        SaveDatasetV2 SendTPUEmbeddingGradients SkipDataset SnapshotDataset SnapshotDatasetV2
        SparseAccumulatorApplyGradient SparseAccumulatorTakeGradient Switch TakeDataset TensorListResize
        XlaSendTPUEmbeddingGradients XlaSendTPUEmbeddingGradientsV2 _SwitchN
    """,
    "_ 0 0": """
        BatchDatasetV2 CacheDatasetV2 Dequantize FakeQuantWithMinMaxVars QuantizeDownAndShrinkRange QuantizedRelu
        QuantizedRelu6 RegexReplace RequantizationRange RngReadAndSkip RngSkip ShardDataset ShuffleDatasetV2
        _MklDequantize
    """,
    "_ 0 0 0": """
        ApplyProximalGradientDescent ExperimentalSlidingWindowDataset GlobalShuffleDataset ParallelBatchDataset
        QuantizedReluX ResourceApplyProximalGradientDescent SamplingDataset ShuffleDataset SlidingWindowDataset
    """,
    "_ 0 0 0 0": "Requantize ShuffleAndRepeatDataset ShuffleDatasetV3 WindowDataset",
    "_ 0 0 0 0 0": "ShuffleAndRepeatDatasetV2",
    "_ 0 0 0 1+ 1": "SparseApplyProximalGradientDescent",
    "_ 0 0 0 _ 1": "ResourceSparseApplyProximalGradientDescent",
    "_ 0 1": """
        DenseToSparseBatchDataset ExperimentalDenseToSparseBatchDataset StatefulStandardNormalV2 StatefulTruncatedNormal
        StatefulUniform StatefulUniformFullInt
    """,
    "_ 0 1 0 0": "StatefulUniformInt",
    "_ 0 _ _ 0": "PaddedBatchDatasetV2",
    "_ 0-1": "DecodeCSV TensorListConcatV2 TensorListFromTensor TensorListStack",
    "_ 1": """
        AssertNextDataset AssertPrevDataset BoostedTreesUpdateEnsembleV2 BroadcastTo Conv2DBackpropFilter
        Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter ExperimentalAssertNextDataset Reshape Reverse
        ReverseSequence ReverseV2 SparseToDense StatefulStandardNormal TPUExecute TPUExecuteAndUpdateVariables Tile
        UnravelIndex _MklConv2DBackpropFilter _MklConv3DBackpropFilterV2 _MklDepthwiseConv2dNativeBackpropFilter
        _MklNativeConv2DBackpropFilter _MklNativeConv3DBackpropFilterV2 _MklNativeDepthwiseConv2dNativeBackpropFilter
    """,
    "_ 1 0": "HistogramFixedWidth",
    "_ 1 0 0": "QuantizedReshape",
    "_ 1 1": "RequantizationRangePerChannel RiscSlice Slice",
    "_ 1 1 0": "StochasticCastToInt",
    "_ 1 1 0 0": "RequantizePerChannel",
    "_ 1 1 1": "StridedSlice",
    "_ 1 1 1 1 2 2": "BoostedTreesUpdateEnsemble",
    "_ 1+": "GatherNd ResourceGatherNd",
    "_ 1+ 1": "TensorListScatterIntoExistingList",
    "_ 1+ 1+": """
        ResourceScatterNdAdd ResourceScatterNdMax ResourceScatterNdMin ResourceScatterNdSub ResourceScatterNdUpdate
        ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdSub ScatterNdUpdate
    """,
    "_ 2": "MirrorPad MirrorPadGrad Pad PadV2 SparseSliceGrad",
    "_ 2 2": "SparseAddGrad",
    "_ 2 2 0 0": "BoostedTreesCenterBias",
    "_ 2+": "EncodeProto",
    "_ 3 2 2 2 1 1 1 1": "BlockLSTMGrad BlockLSTMGradV2",
    "_ 3 _ _ _ _ _ _ 1": "BlockLSTM BlockLSTMV2",
    "_ 4": "Conv2DBackpropFilterV2",
    "_ 5": "Conv3DBackpropFilter",
    "_ _ 0": """
        ApplyAdagrad ResourceApplyAdagrad SegmentMaxV2 SegmentMinV2 SegmentProdV2 SegmentSumV2 UnsortedSegmentJoin
        UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum
    """,
    "_ _ 0 0": "ApplyAdagradV2 FakeQuantWithMinMaxVarsGradient ResourceApplyAdagradV2",
    "_ _ 0 0 0": """
        ApplyProximalAdagrad ExperimentalMapAndBatchDataset MapAndBatchDataset ResourceApplyProximalAdagrad
    """,
    "_ _ 0 0 0 0": "ApplyAddSign ApplyPowerSign QuantizedAdd ResourceApplyAddSign ResourceApplyPowerSign",
    "_ _ 0 0 0 1+ 1": "SparseApplyProximalAdagrad",
    "_ _ 0 0 0 _ 1": "ResourceSparseApplyProximalAdagrad",
    "_ _ 0 0 1+ 1": "SparseApplyAdagradV2",
    "_ _ 0 0 _ 1": "ResourceSparseApplyAdagradV2",
    "_ _ 0 1+ 1": "SparseApplyAdagrad",
    "_ _ 0 1+ 1 0": "SparseApplyMomentum",
    "_ _ 0 _ 0": "ApplyMomentum ResourceApplyKerasMomentum ResourceApplyMomentum",
    "_ _ 0 _ 1": "ResourceSparseApplyAdagrad",
    "_ _ 0 _ 1 0": "ResourceSparseApplyKerasMomentum ResourceSparseApplyMomentum",
    "_ _ 0-1": """
        RaggedTensorToVariantGradient TensorListGather TensorListGetItem TensorListScatter TensorListScatterV2
    """,
    "_ _ 1": "SparseAdd StatefulRandomBinomial XlaDynamicSlice",
    "_ _ _ 0": "QuantizeAndDequantizeV3",
    "_ _ _ 0 0 0": "ApplyAdadelta ResourceApplyAdadelta",
    "_ _ _ 0 0 0 0": "ApplyRMSProp ResourceApplyRMSProp",
    "_ _ _ 0 0 0 0 0": "ApplyAdaMax ResourceApplyAdaMax",
    "_ _ _ 0 0 0 0 0 0": "ApplyAdam ResourceApplyAdam",
    "_ _ _ 0 0 0 0 1+ 1": "SparseApplyRMSProp",
    "_ _ _ 0 0 0 0 _ 1": "ResourceSparseApplyRMSProp",
    "_ _ _ 0 0 0 1+ 1": "SparseApplyAdadelta",
    "_ _ _ 0 0 0 _ 1": "ResourceSparseApplyAdadelta",
    "_ _ _ 1": "CollectiveBcastRecvV2 CropAndResizeGradImage CudnnRNNParamsToCanonical CudnnRNNParamsToCanonicalV2",
    "_ _ _ 1+ 1 0 0 0 0": "SparseApplyAdagradDA SparseApplyFtrl SparseApplyFtrlV2",
    "_ _ _ _ 0 0 0 0": """
        ApplyAdagradDA ApplyCenteredRMSProp ApplyFtrl ApplyFtrlV2 ResourceApplyAdagradDA ResourceApplyCenteredRMSProp
        ResourceApplyFtrl ResourceApplyFtrlV2
    """,
    "_ _ _ _ 0 0 0 0 0 0": "ResourceApplyAdamWithAmsgrad",
    "_ _ _ _ 0 0 0 0 1+ 1": "SparseApplyCenteredRMSProp",
    "_ _ _ _ 0 0 0 0 _ 1": "ResourceSparseApplyCenteredRMSProp",
    "_ _ _ _ 1 0 0 0 0": "ResourceSparseApplyAdagradDA ResourceSparseApplyFtrl ResourceSparseApplyFtrlV2",
}

SIZES = {
    "[2]": """
        BarrierClose BarrierIncompleteSize BarrierInsertMany BarrierReadySize BoostedTreesCalculateBestFeatureSplit
        BoostedTreesCalculateBestFeatureSplitV2 BoostedTreesCalculateBestGainsPerFeature
        BoostedTreesSparseCalculateBestFeatureSplit InitializeTableFromTextFile LookupTableExport LookupTableFind
        LookupTableImport LookupTableInsert LookupTableSize QueueClose QueueSize ReaderNumRecordsProduced
        ReaderNumWorkUnitsCompleted ReaderReset ReaderRestoreState ReaderSerializeState StackClose StackCloseV2
        StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg TensorArrayCloseV2 TensorArrayCloseV3
        TensorArrayConcatV2 TensorArrayConcatV3 TensorArrayGatherV2 TensorArrayGatherV3 TensorArrayGradV2
        TensorArrayGradV3 TensorArrayGradWithShape TensorArrayReadV2 TensorArrayReadV3 TensorArrayScatterV2
        TensorArrayScatterV3 TensorArraySizeV2 TensorArraySizeV3 TensorArraySplitV2 TensorArraySplitV3
        TensorArrayWriteV2 TensorArrayWriteV3
    """,
    "[2] [2]": "ReaderRead",
    "[2] [a] [a]": "InitializeTable",
    "[3] [?,?,4]": "SampleDistortedBoundingBox SampleDistortedBoundingBoxV2",
    "[3] [?,?,4] _ [2]": "StatelessSampleDistortedBoundingBox",
    "[4]": """
        AvgPoolGrad DepthwiseConv2dNativeBackpropInput _MklAvgPoolGrad _MklConv2DBackpropInput
        _MklDepthwiseConv2dNativeBackpropInput _MklNativeAvgPoolGrad _MklNativeConv2DBackpropInput
        _MklNativeDepthwiseConv2dNativeBackpropInput
    """,
    "[5]": """
        AvgPool3DGrad Conv3DBackpropInputV2 _MklAvgPool3DGrad _MklConv3DBackpropInputV2 _MklNativeAvgPool3DGrad
        _MklNativeConv3DBackpropInputV2
    """,
    "[?,3]": "DeserializeManySparse",
    "[?,?,?,a] [?,?,a,?]": """
        QuantizedDepthwiseConv2D QuantizedDepthwiseConv2DWithBias QuantizedDepthwiseConv2DWithBiasAndRelu
        QuantizedDepthwiseConv2DWithBiasAndReluAndRequantize
    """,
    "[?,?,?,a] [a] [a] [a] [a]": "BatchNormWithGlobalNormalization",
    "[?,?,?,a] _ _ [a] _ _ [a] _ _ [a] _ _ [a]": "QuantizedBatchNormWithGlobalNormalization",
    "[?,a,?] [a]": "CTCBeamSearchDecoder CTCGreedyDecoder",
    "[?,a,?] [b,?] [b] [a]": "CTCLoss CTCLossV2",
    "[?,a] [a,?]": "UniformQuantizedDot UniformQuantizedDotHybrid",
    "[a,4] [a]": "NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionV4 NonMaxSuppressionV5",
    "[a,?,?,?] [2] [a,2]": "ExtractGlimpse ExtractGlimpseV2",
    "[a,?,?,b] [a,?,?,b]": "MaxPoolGradGrad",
    "[a,?,?,b] _ [a,?,?,b]": "MaxPoolGradGradWithArgmax",
    "[a,?] [a]": "InTopK InTopKV2 SparseSoftmaxCrossEntropyWithLogits",
    "[a,a]": "NonMaxSuppressionWithOverlaps",
    "[a,b,?,4] [a,b,?]": "CombinedNonMaxSuppression",
    "[a,b,c,d,e] [a,b,c,d,e]": "MaxPool3DGradGrad",
    "[a,b,c,d] [a,b,c,d] [a,b,c,d]": "LRNGrad",
    "[a,b,c,d] [d] [d] [d] [a,b,c,d]": "BatchNormWithGlobalNormalizationGrad",
    "[a,b] [a,b]": """
        LoadTPUEmbeddingADAMParameters LoadTPUEmbeddingAdadeltaParameters LoadTPUEmbeddingAdagradMomentumParameters
        LoadTPUEmbeddingAdagradParameters LoadTPUEmbeddingCenteredRMSPropParameters LoadTPUEmbeddingFTRLParameters
        LoadTPUEmbeddingFrequencyEstimatorParameters LoadTPUEmbeddingMDLAdagradLightParameters
        LoadTPUEmbeddingMomentumParameters LoadTPUEmbeddingProximalAdagradParameters
        LoadTPUEmbeddingProximalYogiParameters LoadTPUEmbeddingRMSPropParameters
    """,
    "[a,b] [a] [b]": "SparseFillEmptyRows",
    "[a,b] [a] [b] [c,d] [c] [d]": "EditDistance SparseToSparseSetOperation",
    "[a] [a,?] _ [b,?] [b] [2]": "BoostedTreesSparseAggregateStats",
    "[a] [a,b] [?,b]": "BoostedTreesMakeStatsSummary",
    "[a] [a]": "RaggedFillEmptyRows XlaSparseDenseMatmul",
    "_ [1]": """
        IRFFT RFFT StatelessRandomGammaV3 StatelessRandomNormalV2 StatelessRandomUniformFullIntV2
        StatelessRandomUniformIntV2 StatelessRandomUniformV2 StatelessTruncatedNormalV2 StochasticCastToInt
    """,
    "_ [2,2]": "BatchToSpace SpaceToBatch",
    "_ [2]": """
        HistogramFixedWidth IRFFT2D QuantizedResizeBilinear RFFT2D RandomCrop ResizeArea ResizeBicubic ResizeBilinear
        ResizeNearestNeighbor ResizeNearestNeighborGrad ScaleAndTranslate StatelessParameterizedTruncatedNormal
        StatelessRandomBinomial StatelessRandomGammaV2 StatelessRandomNormal StatelessRandomPoisson
        StatelessRandomUniform StatelessRandomUniformFullInt StatelessRandomUniformInt StatelessTruncatedNormal
    """,
    "_ [3]": "IRFFT3D RFFT3D TPUExecute TPUExecuteAndUpdateVariables",
    "_ [4]": """
        Conv2DBackpropFilter DecodeAndCropJpeg DepthwiseConv2dNativeBackpropFilter _MklConv2DBackpropFilter
        _MklConv2DBackpropFilterWithBias _MklDepthwiseConv2dNativeBackpropFilter _MklNativeConv2DBackpropFilter
        _MklNativeConv2DBackpropFilterWithBias _MklNativeDepthwiseConv2dNativeBackpropFilter
        __MklDummyConv2DBackpropFilterWithBias
    """,
    "_ [4] [4]": "MaxPoolV2",
    "_ [5]": "Conv3DBackpropFilterV2 _MklConv3DBackpropFilterV2 _MklNativeConv3DBackpropFilterV2",
    "_ [?,2]": "MirrorPad Pad PadV2",
    "_ [?,?,4]": "DrawBoundingBoxes",
    "_ [a,4] [a] [2]": "CropAndResize",
    "_ [a,b] [a,b]": "BoostedTreesCenterBias",
    "_ [a,b] [a] [b]": "DenseToSparseSetOperation",
    "_ [a] [a]": """
        DTensorRestoreV2 FakeQuantWithMinMaxVarsPerChannel FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3
        InitializeTableV2 RestoreV2 RiscSlice Slice SparseSegmentMean SparseSegmentMeanGrad SparseSegmentMeanGradV2
        SparseSegmentMeanWithNumSegments SparseSegmentSqrtN SparseSegmentSqrtNGrad SparseSegmentSqrtNGradV2
        SparseSegmentSqrtNWithNumSegments SparseSegmentSum SparseSegmentSumGrad SparseSegmentSumGradV2
        SparseSegmentSumWithNumSegments XlaSparseDenseMatmulCustomCombinerOnTcWithCsrInput
        XlaSparseDenseMatmulPositionalWeightedWithCsrInput XlaSparseDenseMatmulWithCsrInput
        XlaSparseDenseMatmulWithStaticBufferSize _FusedBatchNormEx _MklFusedBatchNorm _MklFusedBatchNormEx
        _MklFusedBatchNormV2 _MklFusedBatchNormV3 _MklNativeFusedBatchNorm _MklNativeFusedBatchNormEx
        _MklNativeFusedBatchNormV2 _MklNativeFusedBatchNormV3
    """,
    "_ [a] [a] [a]": "StridedSlice",
    "_ _ [2]": "ImageProjectiveTransformV2 ImageProjectiveTransformV3 SparseTensorDenseMatMul StatelessMultinomial",
    "_ _ [?,5]": "GenerateBoundingBoxProposals",
    "_ _ [a] [a] [a]": """
        FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3 _FusedBatchNormGradEx _MklFusedBatchNormGrad
        _MklFusedBatchNormGradV2 _MklFusedBatchNormGradV3 _MklNativeFusedBatchNormGrad _MklNativeFusedBatchNormGradV2
        _MklNativeFusedBatchNormGradV3
    """,
    "_ _ _ [4]": "CropAndResizeGradImage",
    "_ _ _ [4] [4]": "MaxPoolGradGradV2",
    "_ _ _ _ _ _ _ [a,b] [a,b]": "XlaSparseDenseMatmulPositionalWeightedGradWithAdagradAndCsrInput",
}

CONSTANTS = {
    "-1": """
        AvgPool3DGrad AvgPoolGrad Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput Empty
        EmptyTensorList FractionalAvgPoolGrad NonDeterministicInts ParameterizedTruncatedNormal RaggedTensorToTensor
        RandomGamma RandomPoisson RandomPoissonV2 RandomStandardNormal RandomUniform RandomUniformInt RiscRandomUniform
        StatelessParameterizedTruncatedNormal StatelessRandomBinomial StatelessRandomGammaV2 StatelessRandomGammaV3
        StatelessRandomNormal StatelessRandomNormalV2 StatelessRandomPoisson StatelessRandomUniform
        StatelessRandomUniformFullInt StatelessRandomUniformFullIntV2 StatelessRandomUniformInt
        StatelessRandomUniformIntV2 StatelessRandomUniformV2 StatelessTruncatedNormal StatelessTruncatedNormalV2
        StridedSliceGrad TensorListReserve TruncatedNormal _MklAvgPool3DGrad _MklAvgPoolGrad _MklConv2DBackpropInput
        _MklConv3DBackpropInputV2 _MklDepthwiseConv2dNativeBackpropInput _MklNativeAvgPool3DGrad _MklNativeAvgPoolGrad
        _MklNativeConv2DBackpropInput _MklNativeConv3DBackpropInputV2 _MklNativeDepthwiseConv2dNativeBackpropInput
        _NcclBroadcastRecv
    """,
    "0": "Fill",
    "_ -1": """
        Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter QuantizedReshape Reshape
        SparseToDense StatefulStandardNormal TensorListConcatV2 TensorListFromTensor TensorListSplit TensorListStack
        Tile _MklConv2DBackpropFilter _MklConv2DBackpropFilterWithBias _MklConv3DBackpropFilterV2
        _MklDepthwiseConv2dNativeBackpropFilter _MklNativeConv2DBackpropFilter _MklNativeConv2DBackpropFilterWithBias
        _MklNativeConv3DBackpropFilterV2 _MklNativeDepthwiseConv2dNativeBackpropFilter
        __MklDummyConv2DBackpropFilterWithBias
    """,
    "_ -1 -1": "RiscSlice Slice",
    "_ 0": """
        BatchToSpace Bincount BroadcastTo DenseBincount MirrorPad MirrorPadGrad Multinomial Pad PadV2 SpaceToBatch
        StatelessMultinomial
    """,
    "_ _ -1": """
        RaggedTensorToVariantGradient ScatterNd SparseFillEmptyRows SparseTensorDenseMatMul StatefulRandomBinomial
        StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt StatefulUniformInt
        TensorListGather TensorListGetItem TensorListScatter TensorListScatterV2 XlaDynamicSlice XlaRngBitGenerator
    """,
    "_ _ 0 1": "CombinedNonMaxSuppression",
    "_ _ 1": "HistogramFixedWidth LinSpace",
    "_ _ _ -1": "CollectiveBcastRecvV2 CropAndResizeGradImage",
    "_ _ _ 0": """
        SparseSegmentMeanGrad SparseSegmentMeanWithNumSegments SparseSegmentSqrtNGrad SparseSegmentSqrtNWithNumSegments
        SparseSegmentSumGrad SparseSegmentSumWithNumSegments
    """,
    "_ _ _ s0": "SparseBincount",
    "_ _ s": "SplitV",
    "_ s": "Substr",
    "_ s0": "DecodePaddedRaw NthElement OneHot TopKV2",
    "s": "Split",
}
