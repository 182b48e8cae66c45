"""What ops do to the machine that runs them. Those that do nothing to it are in `harmless_ops`."""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal["read", "write", "list", "network", "python", "process", "unaudited", "unknown-op"]
"""`unaudited` is code that cannot be looked into, and `process` is the end of the process or a change to its setup."""


class HostEffect(NamedTuple):
    """One thing that an op does."""

    kind: Kind
    target: int | str | None = None
    """The position of the input, or the name of the attribute, that holds the path or the address."""
    unless: str | None = None
    """A regular expression for the targets with which it does nothing."""


PYTHON_CALLBACKS = frozenset({"PyFunc", "PyFuncStateless", "EagerPyFunc"})
"""These call a function of the Python process that built the graph."""

CHECKPOINT_WRITERS = frozenset({"Save", "SaveSlices", "SaveV2", "MergeV2Checkpoints"})
CHECKPOINT_READERS = frozenset({"Restore", "RestoreSlice", "RestoreV2", "DTensorRestoreV2"})

GRAPH_RUNNER = "DatasetFromGraph"
"""Its input is a serialised GraphDef."""

LOCAL_DEVICE = r"(?!.*job:(?!localhost(/|\Z))).*"
"""A device that names no job, or just the one that a process has when it is in no cluster."""

_OPS_BY_EFFECT = {
    HostEffect("read", 0): """
        ReadFile Restore RestoreSlice RestoreV2 DTensorRestoreV2 LoadAndRemapMatrix GenerateVocabRemapping
        TextLineDataset TFRecordDataset TFRecordDatasetV2 FixedLengthRecordDataset FixedLengthRecordDatasetV2
        CSVDataset CSVDatasetV2 ExperimentalCSVDataset LMDBDataset ExperimentalLMDBDataset
        LoadDataset SnapshotChunkDataset SnapshotDatasetReader""",
    HostEffect("read", 1): "InitializeTableFromTextFile InitializeTableFromTextFileV2 GenerateVocabRemapping",
    # A reader takes its paths from a queue.
    HostEffect("read"): "ReaderRead ReaderReadV2 ReaderReadUpTo ReaderReadUpToV2",
    HostEffect("read", "file_pattern"): "RecordInput",
    HostEffect("read", "filename"): "Skipgram",
    HostEffect("read", "memory_region_name"): "ImmutableConst",
    HostEffect("read", "vocab_file", unless=""): "FixedUnigramCandidateSampler",
    HostEffect("read", "descriptor_source", unless="|local://|bytes://.*"): "DecodeProtoV2 EncodeProto",
    HostEffect("list", 0): """
        MatchingFiles MatchingFilesDataset ExperimentalMatchingFilesDataset ListSnapshotChunksDataset""",
    HostEffect("write", 0): "WriteFile Save SaveSlices SaveV2 MergeV2Checkpoints",
    # An SQL query may write, and a database that is missing is made.
    HostEffect("write", 1): """
        MergeV2Checkpoints DatasetToTFRecord ExperimentalDatasetToTFRecord SaveDataset SaveDatasetV2 DistributedSave
        SnapshotDataset SnapshotDatasetV2 CreateSummaryFileWriter CreateSummaryDbWriter SqlDataset
        ExperimentalSqlDataset SerializeTRTResource""",
    HostEffect("write", 1, unless=""): "CacheDataset CacheDatasetV2",
    # A summary goes wherever its writer does, which may be one of the host's.
    HostEffect("write"): """
        WriteSummary WriteScalarSummary WriteHistogramSummary WriteImageSummary WriteAudioSummary WriteGraphSummary
        WriteRawProtoSummary ImportEvent FlushSummaryWriter CloseSummaryWriter StatsAggregatorSetSummaryWriter
        StoreMinibatchStatisticsInFdo""",
    HostEffect("write", "output_stream", unless=r"stdout|stderr|log\((info|warning|error)\)"): "PrintV2",
    HostEffect("write", "output_file_path"): "CalibrationStatisticsSaver",
    HostEffect("write", "log_dir_path"): "DumpTensor",
    HostEffect("write", "debug_urls", unless="grpc://.*"): """
        DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugNanCount DebugNumericSummary""",
    HostEffect("network", "debug_urls", unless="(?!grpc://).*"): """
        DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugNanCount DebugNumericSummary""",
    HostEffect("network", 0): "Rpc TryRpc RpcClient RpcServer",
    HostEffect("network", 1): "RegisterDataset RegisterDatasetV2",
    HostEffect("network", 2): """
        DataServiceDataset DataServiceDatasetV2 DataServiceDatasetV3 DataServiceDatasetV4 DistributedSave""",
    # Configuring a TPU system starts a gRPC server for compiled programs, to which the other hosts connect.
    HostEffect("network"): """
        RpcCall RpcServerRegister RpcServerStart BigQueryReader GenerateBigQueryReaderPartitions
        ConfigureDistributedTPU _ConfigureDistributedTPU _InitializeHostForDistributedTPU
        ConnectTPUEmbeddingHosts _ConnectInterTPUEmbeddingCommunication
        CollectiveAllToAllV2 CollectiveAllToAllV3 CollectiveBcastRecv CollectiveBcastRecvV2
        CollectiveBcastSend CollectiveBcastSendV2 CollectiveGather CollectiveGatherV2 CollectiveInitializeCommunicator
        CollectiveReduce CollectiveReduceScatterV2 CollectiveReduceV2 CollectiveReduceV3
        DTensorAllGather DTensorAllReduce DTensorAllScatter DTensorAllToAll DTensorReduceScatter""",
    HostEffect("network", 0, unless=LOCAL_DEVICE): "RemoteCall",
    HostEffect("network", "recv_device", unless=LOCAL_DEVICE): "Send _Send _HostSend",
    HostEffect("network", "send_device", unless=LOCAL_DEVICE): "Recv _Recv _HostRecv",
    HostEffect("network", "devices", unless=LOCAL_DEVICE): """
        MultiDeviceIterator AnonymousMultiDeviceIterator AnonymousMultiDeviceIteratorV3""",
    HostEffect("python", "token"): " ".join(PYTHON_CALLBACKS),
    HostEffect("process"): """
        Abort WorkerHeartbeat FileSystemSetConfiguration GcsConfigureBlockCache GcsConfigureCredentials""",
    # Compiled code and MLIR can call any function that the process has registered. An iterator's state holds paths.
    HostEffect("unaudited"): """
        XlaCallModule MlirPassthroughOp _TPUCompileMlir _XlaHostComputeMlir TRTEngineOp InitializeTRTResource
        RemoteFusedGraphExecute TfLiteSubgraphExecute DeserializeIterator DatasetFromGraph""",
    HostEffect("unaudited", "target_name"): "XlaCustomCall",
    HostEffect("unaudited", "call_target_name"): "XlaCustomCallV2",
}


def _by_op() -> dict[str, list[HostEffect]]:
    effects: dict[str, list[HostEffect]] = {}
    for effect, op_types in _OPS_BY_EFFECT.items():
        for op_type in op_types.split():
            effects.setdefault(op_type, []).append(effect)
    return effects


HOST_EFFECTS = _by_op()
"""By op type, for TensorFlow 1.15 and later."""
