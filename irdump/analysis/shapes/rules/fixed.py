"""The ops whose results have the same shapes whatever they are given, by those shapes.

Written by tests/tools/derive_fixed_shapes.py from what TensorFlow infers. Do not edit.
"""

FIXED = {
    "[1,?,?,2]": "BoostedTreesMakeStatsSummary",
    "[1]": "CudnnRNNParamsSize",
    "[1] [2]": "StatelessRandomGetKeyCounter",
    "[1] [2] []": "StatelessRandomGetKeyCounterAlg",
    "[2]": """
        Barrier ConditionalAccumulator FIFOQueue FakeQueue HashTable LMDBReader MutableDenseHashTable MutableHashTable
        MutableHashTableOfTensors PaddingFIFOQueue PriorityQueue RandomShuffleQueue ResourceConditionalAccumulator
        SparseConditionalAccumulator Stack StackV2 WholeFileReader
    """,
    "[3]": "ExtractJpegShape RngReadAndSkip SerializeSparse",
    "[3] [3] [1,1,4]": "SampleDistortedBoundingBox SampleDistortedBoundingBoxV2 StatelessSampleDistortedBoundingBox",
    "[?,2]": "SdcaFprint",
    "[?,4] [?] [4]": "BoostedTreesSparseAggregateStats",
    "[?,?,4] [?,?]": "GenerateBoundingBoxProposals",
    "[?,?,?,3]": "DecodeGif",
    "[?,?,?,?]": "BoostedTreesAggregateStats DecodeWebP MaxPoolGradGradWithArgmax",
    "[?,?,?]": "DecodeJxl",
    "[?,?]": """
        BoostedTreesPredict LoadAndRemapMatrix RetrieveTPUEmbeddingStochasticGradientDescentParameters SobolSample
    """,
    "[?,?] [?,?]": """
        RetrieveTPUEmbeddingAdagradParameters RetrieveTPUEmbeddingFrequencyEstimatorParameters
        RetrieveTPUEmbeddingMomentumParameters RetrieveTPUEmbeddingProximalAdagradParameters
    """,
    "[?,?] [?,?] [?,?]": """
        RetrieveTPUEmbeddingADAMParameters RetrieveTPUEmbeddingAdadeltaParameters
        RetrieveTPUEmbeddingAdagradMomentumParameters RetrieveTPUEmbeddingFTRLParameters
        RetrieveTPUEmbeddingProximalYogiParameters RetrieveTPUEmbeddingRMSPropParameters
    """,
    "[?,?] [?,?] [?,?] [?,?]": """
        GRUBlockCellGrad RetrieveTPUEmbeddingCenteredRMSPropParameters RetrieveTPUEmbeddingMDLAdagradLightParameters
    """,
    "[?,?] [?,?] [?] [?] [?]": "LSTMBlockCellGrad",
    "[?,?] [?]": "SparseSparseMaximum SparseSparseMinimum",
    "[?,?] [?] [?]": """
        BoostedTreesTrainingPredict DenseCountSparseOutput DenseToDenseSetOperation DenseToSparseSetOperation
        DeserializeManySparse DeserializeSparse RaggedCountSparseOutput SparseCountSparseOutput
        SparseToSparseSetOperation TakeManySparseFromTensorsMap
    """,
    "[?]": """
        AddManySparseToTensorsMap BoostedTreesExampleDebugOutputs CudnnRNNCanonicalToParams CudnnRNNCanonicalToParamsV2
        MatchingFiles NonMaxSuppressionWithOverlaps SerializeIterator SparseSliceGrad TPUOrdinalSelector
        TensorListPushBackBatch UnicodeEncode
    """,
    "[?] [?]": "ReaderReadUpTo ReaderReadUpToV2 UnicodeDecode",
    "[?] [?] [?]": "ComputeAccidentalHits ConvertToCooTensor UnicodeDecodeWithOffsets",
    "[?] [?] [?] [?]": "RaggedFillEmptyRows",
    "[?] [?] [?] [?] [?,?] [?,?] [?]": """
        BoostedTreesCalculateBestFeatureSplit BoostedTreesSparseCalculateBestFeatureSplit
    """,
    "[?] [?] [?] [?] [?] [?,?] [?,?] [?]": "BoostedTreesCalculateBestFeatureSplitV2",
    "[?] [?] [?] [?] [] [] []": "ConvertToSparseCoreCsrWrappedCooTensor GetMinibatchesInCsrWithPhysicalReplica",
    "[?] [?] [?] [] [?] [] []": "GetMinibatchSplitsWithPhysicalReplica",
    "[?] []": "GenerateVocabRemapping RaggedFillEmptyRowsGrad",
    "[?] _": "LookupTableExport",
    "[]": """
        AccumulatorNumAccumulated AddSparseToTensorsMap AnonymousIterator AnonymousIteratorV3 AssertCardinalityDataset
        AssertNextDataset AssertPrevDataset AudioSummaryV2 AutoShardDataset BarrierIncompleteSize BarrierReadySize
        BatchDataset BatchDatasetV2 BoostedTreesCenterBias BoostedTreesEnsembleResourceHandleOp
        BoostedTreesQuantileStreamResourceHandleOp BytesProducedStatsDataset CSVDataset CSVDatasetV2 CacheDataset
        CacheDatasetV2 CollectiveInitializeCommunicator CompositeTensorVariantFromComponents CompressElement
        ComputeBatchSize ConcatenateDataset CountUpTo DataServiceDataset DataServiceDatasetV2 DataServiceDatasetV3
        DataServiceDatasetV4 DatasetCardinality DatasetFingerprint DatasetFromGraph DatasetToGraph DatasetToGraphV2
        DebugNanCount DenseToSparseBatchDataset DeviceIndex DirectedInterleaveDataset DummyIterationCounter
        DummyMemoryCache DummySeedGenerator EmptyTensorMap EncodeJpeg EncodeJpegVariableQuality EncodeWav
        ExperimentalAssertNextDataset ExperimentalAutoShardDataset ExperimentalBytesProducedStatsDataset
        ExperimentalCSVDataset ExperimentalDatasetCardinality ExperimentalDenseToSparseBatchDataset
        ExperimentalDirectedInterleaveDataset ExperimentalGroupByReducerDataset ExperimentalGroupByWindowDataset
        ExperimentalIgnoreErrorsDataset ExperimentalIteratorGetDevice ExperimentalLMDBDataset
        ExperimentalLatencyStatsDataset ExperimentalMapAndBatchDataset ExperimentalMapDataset
        ExperimentalMatchingFilesDataset ExperimentalMaxIntraOpParallelismDataset ExperimentalNonSerializableDataset
        ExperimentalParallelInterleaveDataset ExperimentalParseExampleDataset ExperimentalPrivateThreadPoolDataset
        ExperimentalRandomDataset ExperimentalRebatchDataset ExperimentalScanDataset
        ExperimentalSetStatsAggregatorDataset ExperimentalSleepDataset ExperimentalSlidingWindowDataset
        ExperimentalSqlDataset ExperimentalStatsAggregatorHandle ExperimentalStatsAggregatorSummary
        ExperimentalTakeWhileDataset ExperimentalThreadPoolDataset ExperimentalThreadPoolHandle
        ExperimentalUnbatchDataset ExperimentalUniqueDataset FilterByLastComponentDataset FilterDataset FinalizeDataset
        FixedLengthRecordDataset FixedLengthRecordDatasetV2 FixedLengthRecordReaderV2 FlatMapDataset GeneratorDataset
        GetOptions GetSessionHandle GetSessionHandleV2 GlobalIterId GlobalShuffleDataset GroupByReducerDataset
        GroupByWindowDataset HistogramSummary IdentityReaderV2 IgnoreErrorsDataset ImageSummary IndexFlatMapDataset
        InterleaveDataset IsBoostedTreesEnsembleInitialized IsBoostedTreesQuantileStreamResourceInitialized
        IsTPUEmbeddingInitialized IsVariableInitialized Iterator IteratorFromStringHandle IteratorFromStringHandleV2
        IteratorGetDevice IteratorGetModelProto IteratorGetNextAsOptional IteratorToStringHandle IteratorV2
        KMC2ChainInitialization L2Loss LMDBDataset LatencyStatsDataset LegacyParallelInterleaveDatasetV2 ListDataset
        ListSnapshotChunksDataset LoadDataset LookupTableSize LookupTableSizeV2 MapAndBatchDataset MapDataset
        MapIncompleteSize MapSize MatchingFilesDataset MaxIntraOpParallelismDataset MergeSummary ModelDataset
        MultiDeviceIteratorFromStringHandle MultiDeviceIteratorInit MultiDeviceIteratorToStringHandle MutexLock MutexV2
        NonSerializableDataset OneShotIterator OptimizeDataset OptimizeDatasetV2 OptionalFromValue OptionalHasValue
        OptionalNone OptionsDataset OrderedMapIncompleteSize OrderedMapSize PaddedBatchDataset PaddedBatchDatasetV2
        ParallelBatchDataset ParallelFilterDataset ParallelInterleaveDataset ParallelInterleaveDatasetV2
        ParallelInterleaveDatasetV3 ParallelInterleaveDatasetV4 ParallelMapDataset ParallelMapDatasetV2
        ParseExampleDataset ParseExampleDatasetV2 PrefetchDataset Prelinearize PrelinearizeTuple
        PrivateThreadPoolDataset QueueIsClosed QueueIsClosedV2 QueueSize QueueSizeV2 RandomDataset RandomDatasetV2
        RangeDataset ReadFile ReaderNumRecordsProduced ReaderNumRecordsProducedV2 ReaderNumWorkUnitsCompleted
        ReaderNumWorkUnitsCompletedV2 ReaderSerializeState ReaderSerializeStateV2 RebatchDataset RebatchDatasetV2
        RegisterDataset RegisterDatasetV2 RepeatDataset ResourceAccumulatorNumAccumulated RewriteDataset SamplingDataset
        SaveDatasetV2 ScalarSummary ScanDataset SerializeTensor SetStatsAggregatorDataset ShardDataset ShardedFilename
        ShardedFilespec ShuffleAndRepeatDataset ShuffleAndRepeatDatasetV2 ShuffleDataset ShuffleDatasetV2
        ShuffleDatasetV3 SkipDataset SleepDataset SlidingWindowDataset SnapshotChunkDataset SnapshotDataset
        SnapshotDatasetReader SnapshotDatasetV2 SnapshotNestedDatasetReader SparseTensorSliceDataset SqlDataset
        StageSize StatelessRandomGetAlg StatsAggregatorHandle StatsAggregatorHandleV2 StatsAggregatorSummary
        StringFormat SummaryWriter TFRecordDataset TFRecordDatasetV2 TFRecordReaderV2 TPUCompilationResult TakeDataset
        TakeWhileDataset TensorDataset TensorMapErase TensorMapHasKey TensorMapInsert TensorMapSize TensorSliceDataset
        TensorSummary TensorSummaryV2 TextLineDataset TextLineReaderV2 ThreadPoolDataset ThreadPoolHandle Timestamp
        ToBool UnbatchDataset UniqueDataset UnwrapDatasetVariant VarIsInitializedOp WholeFileReaderV2 WindowDataset
        WindowOp WorkerHeartbeat WrapDatasetVariant ZipDataset
    """,
    "[] []": """
        AnonymousIteratorV2 AnonymousMemoryCache AnonymousRandomSeedGenerator AnonymousSeedGenerator
        BoostedTreesSerializeEnsemble CollectiveAssignGroupV2 GetStatsFromListOfSparseCoreCooTensors ReaderRead
        ReaderReadV2 RequantizationRange RequantizationRangePerChannel
    """,
    "[] [] [] [] [2]": "BoostedTreesGetEnsembleStates",
    "_ [?,?]": "XlaSparseDenseMatmulPositionalWeightedWithCsrInput",
    "_ [?]": "TensorArrayConcatV2 XlaSparseDenseMatmulCustomCombinerOnTcGradWithSgdAndCsrInput",
    "_ [?] [?,?,?]": "XlaSparseDenseMatmulCustomCombinerOnTcWithCsrInput",
    "_ [?] [?] [?] [?]": "XlaSparseDenseMatmul",
    "_ _ [?]": "XlaSparseDenseMatmulCustomCombinerOnTcGradWithAdagradAndCsrInput",
    "_ _ _ [?]": """
        XlaSparseDenseMatmulCustomCombinerOnTcGradWithAdagradMomentumAndCsrInput
        XlaSparseDenseMatmulCustomCombinerOnTcGradWithAdamAndCsrInput
        XlaSparseDenseMatmulCustomCombinerOnTcGradWithFtrlAndCsrInput
    """,
}
