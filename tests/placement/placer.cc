// TensorFlow's own placer, on devices that are only names. So it judges GPUs and clusters on a machine that has neither.

#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "tensorflow/core/common_runtime/device_set.h"
#include "tensorflow/core/common_runtime/graph_constructor.h"
#include "tensorflow/core/common_runtime/input_colocation_exemption_registry.h"
#include "tensorflow/core/common_runtime/placer.h"
#include "tensorflow/core/common_runtime/placer_inspection_required_ops_utils.h"
#include "tensorflow/core/common_runtime/function_body.h"
#include "tensorflow/core/common_runtime/function_def_utils.h"
#include "tensorflow/core/framework/graph_def_util.h"

namespace tf = tensorflow;

namespace {

struct NamedDevice : tf::Device {
  explicit NamedDevice(const tf::DeviceAttributes& attributes) : tf::Device(nullptr, attributes) {}
  absl::Status Sync() override { return absl::OkStatus(); }
};

std::vector<std::string> Words(const char* text) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

absl::Status Place(const std::string& bytes, const char* names, bool soft, const char* call, std::string& answer) {
  std::vector<std::unique_ptr<NamedDevice>> owned;
  tf::DeviceSet devices;
  for (const std::string& name : Words(names)) {
    tf::DeviceAttributes attributes;
    attributes.set_name(name);
    attributes.set_device_type(name.find("GPU") == std::string::npos ? "CPU" : "GPU");
    devices.AddDevice(owned.emplace_back(new NamedDevice(attributes)).get());
  }
  tf::GraphDef graph_def;
  graph_def.ParseFromString(bytes);
  tf::FunctionLibraryDefinition library(tf::OpRegistry::Global(), graph_def.library());
  TF_RETURN_IF_ERROR(tf::AddDefaultAttrsToGraphDef(&graph_def, library, 0));
  tf::Graph whole(tf::OpRegistry::Global());
  tf::GraphConstructorOptions options;
  options.allow_internal_ops = true;
  TF_RETURN_IF_ERROR(tf::ConvertGraphDefToGraph(options, graph_def, &whole));

  tf::Graph* graph = &whole;
  tf::Device* caller = nullptr;
  std::unique_ptr<tf::FunctionBody> body;
  if (std::vector<std::string> words = Words(call); !words.empty()) {
    TF_RETURN_IF_ERROR(tf::FunctionDefToBodyHelper(*library.Find(words[0]), tf::AttrSlice(), &library, &body));
    graph = body->graph;
    caller = devices.FindDeviceByName(words[1]);
    for (size_t i = 2; i < words.size(); ++i) {
      if (words[i] != "-") body->arg_nodes[i - 2]->set_assigned_device_name(words[i]);
    }
  }
  TF_RETURN_IF_ERROR(tf::IsolatePlacerInspectionRequiredOps(library, graph));
  TF_RETURN_IF_ERROR(tf::Placer(graph, "", &library, &devices, caller, soft, false).Run());
  for (const tf::Node* node : graph->op_nodes()) answer += node->name() + " " + node->assigned_device_name() + "\n";
  return absl::OkStatus();
}

}  // namespace

// A line `NODE DEVICE` for each node, or `!` and the error. To place a function in place of the graph, `call` gives
// its name, the caller's device, and the device of each argument or `-` for none.
extern "C" const char* place(const char* graph_def, size_t size, const char* devices, bool soft, const char* call) {
  static std::string answer;
  answer.clear();
  absl::Status status = Place(std::string(graph_def, size), devices, soft, call, answer);
  if (!status.ok()) answer = "!" + std::string(status.message());
  return answer.c_str();
}

// The ops that need not be where their resource inputs are.
extern "C" const char* exempt_ops() {
  static std::string answer;
  answer.clear();
  for (const std::string& op : tf::InputColocationExemptionRegistry::Global()->Get()) answer += op + " ";
  return answer.c_str();
}
