// A stand-in for libcuda.so.1, compiled against NVIDIA's cuda.h so that every signature is the real one. It refuses
// what the documentation of each call forbids, and hands each launch to a callback, which runs the emulator's kernel.
// Work on a stream is done as late as it may be, so a wait that is missing gives a wrong result.

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST 256
#define REQUIRE(condition, error) \
  if (!(condition)) return fprintf(stderr, "%s: %s\n", __func__, #condition), CUDA_ERROR_##error
#define IN_CONTEXT() \
  REQUIRE(initialized, NOT_INITIALIZED); \
  REQUIRE(pushed > 0 && retained > 0, INVALID_CONTEXT)

struct CUctx_st { int unused; } context;
struct CUmod_st { char *ptx; };
struct CUfunc_st { char name[MOST]; int parameters, widths[MOST]; unsigned threads, shared_bytes; };
struct CUgraphNode_st { CUDA_KERNEL_NODE_PARAMS launch; void *arguments[MOST]; };
struct CUgraph_st { int count; struct CUgraphNode_st nodes[MOST]; };
struct CUgraphExec_st { struct CUgraph_st graph; };
struct CUevent_st { CUstream stream; int position; };
// A launch, a wait for an event, or else a copy.
struct Work { struct CUgraphNode_st *node; struct CUevent_st event; char *target, *source; size_t size; };
struct CUstream_st { int queued, done, is_destroyed; struct Work work[64 * MOST]; } streams[MOST];

// The test sets the first six, and reads the others.
void (*mock_launch)(const char *name, void **arguments, unsigned x, unsigned y, unsigned z, unsigned threads);
int mock_capability = 80, mock_devices = 1, mock_shared_kib = 163, mock_refuses_code;
size_t mock_free_bytes = 1 << 30;
int mock_live_handles, mock_replays, mock_launches, mock_early_launches, mock_allocations, mock_host_waits;
size_t mock_uploaded_bytes, mock_most_shared_bytes;

static int initialized, retained, stream_count = 1;
static __thread int pushed;
static struct Allocation { char *start; size_t size; } on_device[MOST], pinned[MOST];

static int holds(struct Allocation *all, const void *pointer, size_t size) {
  for (int i = 0; i < MOST; i++)
    if ((char *)pointer >= all[i].start && (char *)pointer + size <= all[i].start + all[i].size) return 1;
  return 0;
}

// The first stream is the legacy one. Glow never means that by a null handle.
static CUstream stream_of(CUstream handle) {
  if (handle == CU_STREAM_LEGACY) return streams;
  return handle > streams && handle < streams + stream_count && !handle->is_destroyed ? handle : NULL;
}

static CUresult queue(CUstream handle, struct Work work) {
  CUstream stream = stream_of(handle);
  REQUIRE(stream, INVALID_HANDLE);
  return stream->work[stream->queued++] = work, CUDA_SUCCESS;
}

static void run_until(CUstream stream, int position) {
  while (stream->done < position) {
    struct Work *work = &stream->work[stream->done++];
    if (work->node) {
      CUDA_KERNEL_NODE_PARAMS *x = &work->node->launch;
      mock_launch(x->func->name, work->node->arguments, x->gridDimX, x->gridDimY, x->gridDimZ, x->blockDimX);
      free(work->node);
    } else if (work->event.stream) {
      run_until(work->event.stream, work->event.position);
    } else {
      memcpy(work->target, work->source, work->size);
    }
  }
}

static CUresult queue_launch(CUstream stream, struct CUgraphNode_st *node) {
  for (int i = 0; i < node->launch.func->parameters; i++)
    REQUIRE(node->launch.func->widths[i] > 0 || holds(on_device, node->arguments[i], 0), ILLEGAL_ADDRESS);
  return queue(stream, (struct Work){.node = memcpy(malloc(sizeof *node), node, sizeof *node)});
}

// Whether work that is not done yet touches these bytes, or with none whether there is a launch among it.
static int is_in_use(char *start, size_t size) {
  struct Allocation range[MOST] = {{start, size}};
  for (CUstream stream = streams; stream < streams + stream_count; stream++)
    for (struct Work *work = stream->work + stream->done; work < stream->work + stream->queued; work++) {
      if (work->node && !size) return 1;
      if (work->size && size && (holds(range, work->target, 1) || holds(range, work->source, 1))) return 1;
      for (int i = 0; work->node && i < work->node->launch.func->parameters; i++)
        if (holds(range, work->node->arguments[i], 1)) return 1;
    }
  return 0;
}

static void *created(size_t size) { return mock_live_handles++, calloc(1, size); }
static CUresult destroyed(void *handle) { return mock_live_handles--, free(handle), CUDA_SUCCESS; }

CUresult cuInit(unsigned flags) {
  REQUIRE(flags == 0, INVALID_VALUE);
  return (initialized = mock_devices) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  REQUIRE(initialized, NOT_INITIALIZED);
  return *device = ordinal, ordinal >= 0 && ordinal < mock_devices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  return snprintf(name, length, "Mock GPU"), CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  if (attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) return *value = mock_shared_kib << 10, CUDA_SUCCESS;
  int is_major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  REQUIRE(is_major || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, INVALID_VALUE);
  return *value = is_major ? mock_capability / 10 : mock_capability % 10, CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *result, CUdevice device) {
  if (!mock_free_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  return *result = &context, retained++, mock_live_handles++, CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  REQUIRE(retained > 0, INVALID_CONTEXT);
  return retained--, mock_live_handles--, CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext given) {
  REQUIRE(given == &context && retained > 0, INVALID_CONTEXT);
  return pushed++, mock_live_handles++, CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *result) {
  REQUIRE(pushed > 0, INVALID_CONTEXT);
  return *result = &context, pushed--, mock_live_handles--, CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
  IN_CONTEXT();
  for (int i = 0; i < stream_count; i++) run_until(&streams[i], streams[i].queued);
  return mock_host_waits++, CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  IN_CONTEXT();
  REQUIRE(flags == CU_STREAM_NON_BLOCKING, INVALID_VALUE);
  return *stream = &streams[stream_count++], mock_live_handles++, CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream handle) {
  IN_CONTEXT();
  CUstream stream = stream_of(handle);
  REQUIRE(stream, INVALID_HANDLE);
  return run_until(stream, stream->queued), mock_host_waits++, CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  IN_CONTEXT();
  REQUIRE(stream_of(stream) == stream, INVALID_HANDLE);
  return stream->is_destroyed = 1, mock_live_handles--, CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags) {
  IN_CONTEXT();
  REQUIRE(flags == CU_EVENT_DEFAULT || flags == CU_EVENT_DISABLE_TIMING, INVALID_VALUE);
  return *event = created(sizeof **event), CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream handle) {
  IN_CONTEXT();
  REQUIRE((event->stream = stream_of(handle)), INVALID_HANDLE);
  return event->position = event->stream->queued, CUDA_SUCCESS;
}

// Waiting for an event that was never recorded is allowed, but does nothing.
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  IN_CONTEXT();
  REQUIRE(flags == CU_EVENT_WAIT_DEFAULT && event->stream, INVALID_VALUE);
  return queue(stream, (struct Work){.event = *event});
}

CUresult cuEventDestroy(CUevent event) { return destroyed(event); }

CUresult cuMemGetInfo(size_t *available, size_t *total) {
  IN_CONTEXT();
  return *available = mock_free_bytes, *total = (size_t)1 << 40, CUDA_SUCCESS;
}

static CUresult allocate(struct Allocation *all, void **pointer, size_t size) {
  REQUIRE(size > 0, INVALID_VALUE);
  while (all->start) all++;
  *all = (struct Allocation){memset(aligned_alloc(256, (size + 255) / 256 * 256), 0xff, size), size};
  return *pointer = all->start, mock_live_handles++, mock_allocations++, CUDA_SUCCESS;
}

static CUresult release(struct Allocation *all, void *pointer, size_t *size) {
  int i = 0;
  while (i < MOST && all[i].start != pointer) i++;
  REQUIRE(i < MOST && !is_in_use(pointer, all[i].size), INVALID_VALUE);
  return *size += all[i].size, all[i] = (struct Allocation){0}, destroyed(pointer);
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t size) {
  IN_CONTEXT();
  if (size > mock_free_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  return mock_free_bytes -= size, allocate(on_device, (void **)pointer, size);
}

CUresult cuMemFree(CUdeviceptr pointer) {
  IN_CONTEXT();
  return release(on_device, (void *)pointer, &mock_free_bytes);
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
  IN_CONTEXT();
  REQUIRE(flags == 0, INVALID_VALUE);
  return allocate(pinned, pointer, size);
}

CUresult cuMemFreeHost(void *pointer) {
  IN_CONTEXT();
  return release(pinned, pointer, &(size_t){0});
}

// The driver also copies memory that is not pinned, but then it may wait.
CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void *source, size_t size, CUstream stream) {
  IN_CONTEXT();
  REQUIRE(holds(on_device, (void *)target, size) && holds(pinned, source, size), INVALID_VALUE);
  mock_uploaded_bytes += size;
  return queue(stream, (struct Work){.target = (char *)target, .source = (char *)source, .size = size});
}

CUresult cuMemcpyDtoHAsync(void *target, CUdeviceptr source, size_t size, CUstream stream) {
  IN_CONTEXT();
  REQUIRE(holds(on_device, (void *)source, size) && holds(pinned, target, size), INVALID_VALUE);
  return queue(stream, (struct Work){.target = target, .source = (char *)source, .size = size});
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t size, CUstream stream) {
  IN_CONTEXT();
  REQUIRE(holds(on_device, (void *)target, size) && holds(on_device, (void *)source, size), INVALID_VALUE);
  return queue(stream, (struct Work){.target = (char *)target, .source = (char *)source, .size = size});
}

// The size of the log is passed in the place of a pointer.
CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
  IN_CONTEXT();
  REQUIRE(count == 2 && options[0] == CU_JIT_ERROR_LOG_BUFFER && values[0], INVALID_VALUE);
  REQUIRE(options[1] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES && (size_t)values[1] - 1 < 1 << 20, INVALID_VALUE);
  if (mock_refuses_code) {
    snprintf(values[0], (size_t)values[1], "ptxas application ptx input, line 7; error : Unknown symbol");
    return CUDA_ERROR_INVALID_PTX;
  }
  const char *target = strstr(image, ".target sm_");
  REQUIRE(target && atoi(target + strlen(".target sm_")) <= mock_capability, INVALID_PTX);
  return *module = created(sizeof **module), (*module)->ptx = strdup(image), CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  IN_CONTEXT();
  char head[MOST];
  snprintf(head, MOST, ".visible .entry %s(", name);
  const char *entry = strstr(module->ptx, head);
  REQUIRE(entry, NOT_FOUND);
  *function = calloc(1, sizeof **function);
  strcpy((*function)->name, name);
  (*function)->shared_bytes = 48 << 10;
  // A scalar has its bytes as its width, and a pointer has 0.
  for (const char *at = entry; (at = strstr(at + 1, ".param .")) && at < strchr(entry, ')');) {
    char *rest;
    int bits = strtol(at + strlen(".param .u"), &rest, 10);
    (*function)->widths[(*function)->parameters++] = strncmp(rest, " .ptr", strlen(" .ptr")) ? bits / 8 : 0;
  }
  return (*function)->threads = atoi(strstr(entry, ".maxntid") + strlen(".maxntid")), CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  IN_CONTEXT();
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value <= mock_shared_kib << 10, INVALID_VALUE);
  return function->shared_bytes = value, CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  IN_CONTEXT();
  REQUIRE(!is_in_use(NULL, 0), INVALID_VALUE);
  return free(module->ptx), destroyed(module);
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags) {
  REQUIRE(flags == 0, INVALID_VALUE);
  return *graph = created(sizeof **graph), CUDA_SUCCESS;
}

static CUresult describe(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *launch) {
  REQUIRE(launch->func && launch->kernelParams && !launch->extra, INVALID_VALUE);
  REQUIRE(launch->sharedMemBytes <= launch->func->shared_bytes, INVALID_VALUE);
  if (launch->sharedMemBytes > mock_most_shared_bytes) mock_most_shared_bytes = launch->sharedMemBytes;
  REQUIRE(launch->gridDimX - 1 < 0x7fffffff && launch->gridDimY - 1 < 65535 && launch->gridDimZ - 1 < 65535, INVALID_VALUE);
  REQUIRE(launch->blockDimX * launch->blockDimY * launch->blockDimZ == launch->func->threads, INVALID_VALUE);
  *node = (struct CUgraphNode_st){*launch};
  for (int i = 0; i < launch->func->parameters; i++)
    memcpy(&node->arguments[i], launch->kernelParams[i], launch->func->widths[i] ? launch->func->widths[i] : 8);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned threads, unsigned threads_y,
                        unsigned threads_z, unsigned shared_bytes, CUstream stream, void **parameters, void **extra) {
  IN_CONTEXT();
  struct CUgraphNode_st node;
  CUDA_KERNEL_NODE_PARAMS launch = {function, x, y, z, threads, threads_y, threads_z, shared_bytes, parameters, extra};
  CUresult status = describe(&node, &launch);
  return mock_launches++, status ? status : queue_launch(stream, &node);
}

// Nodes without an edge between them may run in any order, so each must depend on the one before it.
static int mock_loose_nodes;

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS *launch) {
  IN_CONTEXT();
  REQUIRE(count <= (graph->count > 0) && (!count || *dependencies == &graph->nodes[graph->count - 1]), INVALID_VALUE);
  mock_loose_nodes += graph->count && !count;
  return describe(*node = &graph->nodes[graph->count++], launch);
}

CUresult cuGraphAddDependencies(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                const CUgraphEdgeData *edge, size_t count) {
  REQUIRE(count == 1 && *to == &graph->nodes[graph->count - 1] && *from == *to - 1, INVALID_VALUE);
  REQUIRE(edge->type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC && edge->to_port == 0, INVALID_VALUE);
  REQUIRE(edge->from_port == CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC, INVALID_VALUE);
  return mock_loose_nodes--, mock_early_launches++, CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *executable, CUgraph graph, unsigned long long flags) {
  IN_CONTEXT();
  REQUIRE(flags == 0 && !mock_loose_nodes, INVALID_VALUE);
  return *executable = created(sizeof **executable), (*executable)->graph = *graph, CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) { return destroyed(graph); }
CUresult cuGraphExecDestroy(CUgraphExec executable) { return destroyed(executable); }

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  IN_CONTEXT();
  CUresult status = CUDA_SUCCESS;
  for (int i = 0; i < executable->graph.count && !status; i++) status = queue_launch(stream, &executable->graph.nodes[i]);
  return mock_replays++, status;
}

// The bindings ask for each function by its plain name. cuda.h's macros give the current version of it.
CUresult cuGetProcAddress(const char *name, void **found, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *status) {
#define F(function) {#function, function}
  static const struct { const char *name; void *address; } functions[] = {
      F(cuInit), F(cuDriverGetVersion), F(cuDeviceGet), F(cuDeviceGetName), F(cuDeviceGetAttribute),
      F(cuDevicePrimaryCtxRetain), F(cuDevicePrimaryCtxRelease), F(cuCtxPushCurrent), F(cuCtxPopCurrent),
      F(cuCtxSynchronize), F(cuStreamCreate), F(cuStreamSynchronize), F(cuStreamDestroy), F(cuMemGetInfo),
      F(cuMemAlloc), F(cuMemFree), F(cuMemcpyHtoDAsync), F(cuMemcpyDtoHAsync), F(cuMemcpyDtoDAsync),
      F(cuModuleLoadDataEx), F(cuModuleGetFunction), F(cuModuleUnload), F(cuGraphCreate), F(cuGraphAddKernelNode),
      F(cuGraphInstantiateWithFlags), F(cuGraphDestroy), F(cuGraphExecDestroy), F(cuGraphLaunch),
      F(cuFuncSetAttribute), F(cuLaunchKernel), F(cuMemHostAlloc), F(cuMemFreeHost), F(cuEventCreate),
      F(cuGraphAddDependencies), F(cuEventRecord), F(cuStreamWaitEvent), F(cuEventDestroy)};
  *found = NULL;
  for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
    if (!strcmp(functions[i].name, name)) *found = functions[i].address;
  return CUDA_SUCCESS;
}
