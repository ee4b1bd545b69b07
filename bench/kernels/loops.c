// The peer of measure.ts: `loops OP TYPE BYTES REPEATS BATCHES` prints the median seconds of one pass.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LOOP(op, name, T, expression)                                                      \
  static void op##_##name(void *out, const void *left, const void *right, size_t bytes) { \
    for (size_t i = 0; i < bytes / sizeof(T); i++) {                                       \
      T a = ((const T *)left)[i], b = ((const T *)right)[i];                               \
      ((T *)out)[i] = expression;                                                          \
    }                                                                                      \
  }

// This `max` ignores NaN and the sign of zero, as MPI libraries' do.
#define DEFINE(name, T)                                                         \
  LOOP(sum, name, T, a + b)                                                     \
  LOOP(max, name, T, a > b ? a : b)                                             \
  static void fill_##name(void *array, size_t bytes) {                          \
    for (size_t i = 0; i < bytes / sizeof(T); i++) ((T *)array)[i] = rand() % 100; \
  }
#define ENTRY(name, T) {#name, sum_##name, max_##name, fill_##name},
#define TYPES(X) \
  X(Float64Array, double) X(Float32Array, float) X(Int32Array, int32_t) X(BigInt64Array, int64_t) X(Uint8Array, uint8_t)

typedef void (*Loop)(void *, const void *, const void *, size_t);

TYPES(DEFINE)
static const struct {
  const char *name;
  Loop sum, max;
  void (*fill)(void *, size_t);
} types[] = {TYPES(ENTRY)};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int argc, char **argv) {
  for (size_t t = 0; argc == 6 && t < sizeof types / sizeof *types; t++) {
    if (strcmp(types[t].name, argv[2]) != 0) continue;
    Loop volatile loop = strcmp(argv[1], "sum") == 0 ? types[t].sum : types[t].max;
    size_t bytes = atol(argv[3]);
    int repeats = atoi(argv[4]), batches = atoi(argv[5]);
    void *out = malloc(bytes), *left = malloc(bytes), *right = malloc(bytes);
    types[t].fill(left, bytes);
    types[t].fill(right, bytes);
    double seconds[batches];
    for (int batch = 0; batch < batches; batch++) {
      double start = now();
      for (int i = 0; i < repeats; i++) loop(out, left, right, bytes);
      seconds[batch] = (now() - start) / repeats;
    }
    qsort(seconds, batches, sizeof *seconds, ascending);
    printf("%g\n", seconds[batches / 2]);
    return 0;
  }
  fputs("usage: loops OP TYPE BYTES REPEATS BATCHES\n", stderr);
  return 2;
}
