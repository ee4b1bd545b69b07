/* The cases of `rankwire bench` on MPI, by the method of cli/bench/method.ts. Arguments: KIND:AMOUNT ... */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCHES = 9 };
static int rank, size, amount;
static char *data, *into;
static MPI_Request *requests;
static MPI_Win window;

static void pingpong(void) {
  int last = size - 1;
  if (rank == 0) MPI_Send(data, amount, MPI_BYTE, last, 0, MPI_COMM_WORLD);
  if (rank == 0 || rank == last) MPI_Recv(into, amount, MPI_BYTE, last - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == last) MPI_Send(data, amount, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void burst(void) {
  int last = size - 1;
  if (rank != 0 && rank != last) return;
  for (int i = 0; i < amount; i++) {
    if (rank == 0) MPI_Isend(data + 8 * i, 8, MPI_BYTE, last, 0, MPI_COMM_WORLD, &requests[i]);
    else MPI_Irecv(into + 8 * i, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[i]);
  }
  MPI_Waitall(amount, requests, MPI_STATUSES_IGNORE);
  if (rank == 0) MPI_Recv(into, 8, MPI_BYTE, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  else MPI_Send(data, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }
static void allreduce(void) { MPI_Allreduce(data, into, (amount + 7) / 8, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }
static void alltoall(void) { MPI_Alltoall(data, amount, MPI_BYTE, into, amount, MPI_BYTE, MPI_COMM_WORLD); }

static void fence(void) {
  for (int i = 0; i < amount; i++) MPI_Accumulate(data, 1, MPI_DOUBLE, (rank + 1) % size, i, 1, MPI_DOUBLE, MPI_SUM, window);
  MPI_Win_fence(0, window);
}

static void lock(void) {
  int target = (rank + 1) % size;
  double old;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
  MPI_Fetch_and_op(data, &old, MPI_DOUBLE, target, 0, MPI_SUM, window);
  MPI_Win_unlock(target, window);
}

static void put(void) {
  MPI_Put(data, (amount + 7) / 8, MPI_DOUBLE, (rank + 1) % size, 0, (amount + 7) / 8, MPI_DOUBLE, window);
  MPI_Win_fence(0, window);
}

static void get(void) {
  MPI_Get(data, (amount + 7) / 8, MPI_DOUBLE, (rank + 1) % size, 0, (amount + 7) / 8, MPI_DOUBLE, window);
  MPI_Win_fence(0, window);
}

static double time_batch(void (*once)(void), long repetitions) {
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = -MPI_Wtime();
  for (long i = 0; i < repetitions; i++) once();
  seconds += MPI_Wtime();
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double seconds_each(void (*once)(void)) {
  long repetitions = 1;
  for (double spent = 0, seconds; spent < 0.6; spent += seconds) {
    if ((seconds = time_batch(once, repetitions)) < 0.04) repetitions *= 2;
  }
  double times[BATCHES];
  for (int i = 0; i < BATCHES; i++) times[i] = time_batch(once, repetitions) / repetitions;
  qsort(times, BATCHES, sizeof *times, ascending);
  return times[BATCHES / 2];
}

static const struct { const char *kind; void (*once)(void); } CASES[] = {
  {"pingpong", pingpong}, {"burst", burst}, {"barrier", barrier},
  {"allreduce", allreduce}, {"alltoall", alltoall}, {"fence", fence},
  {"lock", lock}, {"put", put}, {"get", get},
};

static void run_case(const char *name, void (*once)(void)) {
  size_t bytes = 8 + (size_t)amount * (once == alltoall ? size : once == burst || once == fence ? 8 : 1);
  data = malloc(bytes);
  into = calloc(bytes, 1);
  for (size_t i = 0; i < bytes / 8; i++) ((double *)data)[i] = rank + 1;
  requests = malloc(sizeof *requests * (once == burst ? amount + 1 : 1));
  int fenced = once == fence || once == put || once == get;
  /* Untouched memory is one page of zeros, which a get would read from the cache. */
  if (once == get) memcpy(into, data, bytes);
  if (fenced || once == lock) MPI_Win_create(into, bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  if (fenced) MPI_Win_fence(0, window);
  double seconds = seconds_each(once) / (once == pingpong ? 2 : 1);
  if (rank == 0) printf("{\"case\":\"%s\",\"microseconds\":%f}\n", name, seconds * 1e6);
  if (fenced || once == lock) MPI_Win_free(&window);
  free(data), free(into), free(requests);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (argc == 1) printf("rank %d of %d\n", rank, size);
  for (int arg = 1; arg < argc; arg++) {
    char kind[32];
    if (sscanf(argv[arg], "%31[^:]:%d", kind, &amount) != 2) continue;
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
      if (strcmp(kind, CASES[i].kind) == 0) run_case(argv[arg], CASES[i].once);
    }
  }
  return MPI_Finalize();
}
