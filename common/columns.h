/* Every column of every record: X(type, name, units, long name).
 *
 * These tables give the structs of records.h, the messages, the journal and the HDF5 datasets, so
 * a new column is one new line. WORD(set) is an enum of that name in memory, and text in files.
 * Released columns keep their name, type and meaning.
 */
#ifndef COMMON_COLUMNS_H
#define COMMON_COLUMNS_H

/* clang-format off */

/* One launch of the program. The lists repeat its notices for people, one "HOST: text" a line; "*"
 * stands for no one host. */
#define RUN_COLUMNS(X) \
    X(LABEL,   version,            "",  "version of gpucampaign") \
    X(TEXT,    name,               "",  "name of the campaign") \
    X(TEXT,    job,                "",  "text of the job file") \
    X(TEXT,    job_path,           "",  "path of the job file, as given") \
    X(INTEGER, seed,               "1", "seed of the data and of the launch order") \
    X(WORD(schedule), schedule,           "",  "free, together, alone or transfers_alone") \
    X(TEXT,    command,            "",  "command line, quoted for a POSIX shell") \
    X(LABEL,   started,            "",  "start, ISO 8601") \
    X(LABEL,   finished,           "",  "end, ISO 8601; empty if the run was killed") \
    X(TEXT,    mpi_library,        "",  "MPI library") \
    X(TEXT,    nvcc_environment,   "",  "variables that steer nvcc, one a line, if the job has own kernels") \
    X(LABEL,   slurm_job_id,       "",  "Slurm job id") \
    X(TEXT,    merged_from,        "",  "file that merge took the run from") \
    X(INTEGER, ranks,              "1", "number of MPI ranks") \
    X(INTEGER, resumed,            "1", "1 if the run continues the one before it, else 0") \
    X(INTEGER, expect_devices,     "1", "devices that [expect] asks for in all") \
    X(INTEGER, expect_per_node,    "1", "devices that [expect] asks for on each host") \
    X(TEXT,    expect_model,       "",  "glob that [expect] asks each model to match") \
    X(TEXT,    idle_ranks,         "",  "list of ranks that got no device") \
    X(TEXT,    untaken_gpus,       "",  "list of devices that no rank took") \
    X(TEXT,    hosts_without_rank, "",  "list of allocated hosts that got no rank") \
    X(TEXT,    unmet,              "",  "list of missing or wrong cards, against [expect]") \
    X(TEXT,    warnings,           "",  "every warning, one a line, the lists above included")

/* One host of one run's allocation. */
#define HOST_COLUMNS(X) \
    X(INTEGER, run,           "1", "run that had the host") \
    X(LABEL,   name,          "",  "host name; Slurm's name if the host got no rank") \
    X(LABEL,   slurm_node,    "",  "Slurm's name of the host") \
    X(INTEGER, ranks,         "1", "ranks on the host") \
    X(INTEGER, devices_seen,  "1", "devices that its ranks saw") \
    X(INTEGER, devices_taken, "1", "devices that got a rank")

/* Something amiss in one run. */
#define NOTICE_COLUMNS(X) \
    X(INTEGER,      run,        "1", "run that made the notice") \
    X(WORD(notice), kind,       "",  "what it is about") \
    X(LABEL,        host,       "",  "host that it concerns, if it is one") \
    X(LABEL,        uuid,       "",  "device that it concerns, if it is one") \
    X(TEXT,         text,       "",  "the notice, for people") \
    X(INTEGER,      superseded, "1", "1 if a resumed run has judged the matter again, else 0")

/* One card in one campaign. */
#define DEVICE_COLUMNS(X) \
    X(INTEGER, run,                 "1",      "first run that used the device") \
    X(LABEL,   host,                "",       "host name") \
    X(INTEGER, rank,                "1",      "MPI rank") \
    X(LABEL,   name,                "",       "model") \
    X(LABEL,   uuid,                "",       "UUID, or host and address where there is none") \
    X(LABEL,   pci_bus_id,          "",       "PCI address, as 0000:3b:00.0") \
    X(LABEL,   type,                "",       "gpu, cpu or other") \
    X(LABEL,   stand_in,            "",       "model of the real card, if a test made it stand in for this one") \
    X(LABEL,   arch,                "",       "architecture, such as sm_90") \
    X(LABEL,   backend,             "",       "cuda or opencl") \
    X(LABEL,   worker,              "",       "worker program, such as cuda13") \
    X(LABEL,   driver,              "",       "driver version") \
    X(LABEL,   compiler,            "",       "compiler of the kernels") \
    X(INTEGER, sm_count,            "1",      "multiprocessors or compute units") \
    X(INTEGER, memory_bytes,        "B",      "device memory") \
    X(INTEGER, l2_bytes,            "B",      "last-level cache") \
    X(REAL,    max_sm_clock,        "Hz",     "rated multiprocessor clock") \
    X(REAL,    highest_sm_clock,    "Hz",     "highest multiprocessor clock, boost included") \
    X(REAL,    max_memory_clock,    "Hz",     "rated memory clock") \
    X(INTEGER, memory_bus_bits,     "bit",    "memory bus width") \
    X(REAL,    peak_bandwidth,      "B/s",    "pin bandwidth") \
    X(REAL,    peak_flops,          "FLOP/s", "peak f32 rate") \
    X(REAL,    peak_flops_f64,      "FLOP/s", "peak f64 rate") \
    X(REAL,    peak_flops_tf32,     "FLOP/s", "peak dense tf32 rate") \
    X(REAL,    peak_flops_f16,      "FLOP/s", "peak dense f16 rate, accumulating in f32") \
    X(REAL,    peak_flops_bf16,     "FLOP/s", "peak dense bf16 rate, accumulating in f32") \
    X(REAL,    peak_flops_e4m3,     "FLOP/s", "peak dense e4m3 rate, accumulating in f32") \
    X(REAL,    peak_flops_i8,       "FLOP/s", "peak dense i8 rate, accumulating in i32") \
    X(LABEL,   serial,              "",       "board serial number") \
    X(LABEL,   vbios,               "",       "VBIOS version") \
    X(REAL,    power_limit,         "W",      "enforced power limit") \
    X(INTEGER, pcie_generation,     "1",      "PCIe generation when the device was opened") \
    X(INTEGER, pcie_width,          "1",      "PCIe lanes when the device was opened") \
    X(INTEGER, max_pcie_generation, "1",      "highest PCIe generation of card and slot") \
    X(INTEGER, max_pcie_width,      "1",      "most PCIe lanes of card and slot") \
    X(INTEGER, coherent_link,       "1",      "1 if it is joined to the CPU without PCIe") \
    X(INTEGER, watchdog,            "1",      "1 if a display limits the time of a launch") \
    X(INTEGER, mps,                 "1",      "1 if an MPS server shares it out") \
    X(INTEGER, numa_node,           "1",      "nearest NUMA node") \
    X(LABEL,   ecc_mode,            "",       "enabled or disabled") \
    X(LABEL,   mig_mode,            "",       "enabled or disabled") \
    X(REAL,    default_power_limit, "W",      "power limit that the board has by default") \
    X(REAL,    max_memory_temperature, "K",   "highest memory temperature that the board is rated for") \
    X(INTEGER, slot_pcie_width,     "1",      "most PCIe lanes of the port that the card is in") \
    X(INTEGER, corrected_ecc_since_reset,   "1", "corrected ECC errors since the driver was loaded") \
    X(INTEGER, uncorrected_ecc_since_reset, "1", "uncorrected ECC errors since the driver was loaded") \
    X(INTEGER, corrected_ecc_ever,   "1",     "corrected ECC errors in the card's life") \
    X(INTEGER, uncorrected_ecc_ever, "1",     "uncorrected ECC errors in the card's life") \
    X(INTEGER, remapped_rows,       "1",      "rows of memory that spares have replaced") \
    X(INTEGER, retired_pages,       "1",      "pages of memory taken out of use") \
    X(LABEL,   memory_repair,       "",       "none, pending or failed: the state of remapping and retiring") \
    X(INTEGER, pcie_replays_since_reset,  "1", "PCIe packets sent again since the driver was loaded") \
    X(INTEGER, nvlinks,             "1",      "NVLinks of the card") \
    X(INTEGER, nvlinks_up,          "1",      "NVLinks that are active") \
    X(INTEGER, nvlink_errors_since_reset, "1", "NVLink replays, recoveries and CRC errors since the driver was loaded") \
    X(INTEGER, far_cpus,            "1",      "1 if the rank had no CPU on the device's NUMA node, else 0") \
    X(INTEGER, host_cards,          "1",      "NVIDIA cards of the host, also those hidden by CUDA_VISIBLE_DEVICES") \
    X(WORD(ending), ending,         "",       "how the device's part in its last run ended") \
    X(REAL,    silent_time,         "s",      "time without a sign of progress when the run was stopped") \
    X(WORD(status), status,              "",       "ok, error, lost or skipped") \
    X(TEXT,    message,             "",       "why the status is not ok")

/* A user's own kernel: its source and its [[kernel]] table. Lists are joined by ";". */
#define SOURCE_COLUMNS(X) \
    X(LABEL, kernel,      "", "kernel name, such as user.mine") \
    X(LABEL, family,      "", "copy, matmul or an own family, such as user.blur") \
    X(LABEL, source_hash, "", "hash of the source and of its launch") \
    X(TEXT,  path,        "", "source file, as the job names it") \
    X(TEXT,  text,        "", "source text") \
    X(TEXT,  entry,       "", "kernel function; empty for the only one in the file") \
    X(TEXT,  call,        "", "host or Python function that launches the work, in place of entry, block and grid") \
    X(LABEL, arrays,      "", "what a Python function takes: numpy or torch") \
    X(TEXT,  args,        "", "list of buffers and expressions; empty for the default") \
    X(TEXT,  parameters,  "", "list of NAME=default") \
    X(TEXT,  block,       "", "list of expressions for the threads of a block") \
    X(TEXT,  grid,        "", "list of expressions for the blocks of the grid") \
    X(TEXT,  shared,      "", "expression for the bytes of dynamic shared memory") \
    X(TEXT,  src_offset,  "", "expression for the first source element of a copy") \
    X(TEXT,  includes,    "", "each included file: a form feed, its path, a newline and its text") \
    X(TEXT,  options,     "", "list of compiler options") \
    X(TEXT,  choices,     "", "list of the defaults of dtype, c_dtype and b_layout, as name=default") \
    X(TEXT,  then,        "", "a line for each further launch: entry, args, block, grid and shared, parted by tabs") \
    X(TEXT,  sizes,       "", "own family: list of name=default") \
    X(TEXT,  buffers,     "", "own family: a line for each buffer: name, type, count, role, fill and any further keys, parted by tabs") \
    X(TEXT,  reference,   "", "own family: the kernel whose output is right") \
    X(REAL,  tolerance,   "1", "own family: largest error of an element; absent for the default") \
    X(TEXT,  bytes,       "", "own family: expression for the bytes that a launch moves") \
    X(TEXT,  flops,       "", "own family: expression for the operations of a launch") \
    X(WORD(metric), metric, "", "own family: bandwidth or flop_rate")

/* One kernel with one value for each parameter, and the settings that it is measured with. */
#define CASE_COLUMNS(X) \
    X(TEXT,    id,           "",     "kernel name and parameters") \
    X(LABEL,   kernel,       "",     "kernel name") \
    X(LABEL,   family,       "",     "family of the kernel, such as copy or matmul") \
    X(WORD(metric), metric,  "",     "bandwidth, flop_rate or time_per_item") \
    X(WORD(area), area,      "",     "area of the health check: memory, arithmetic, transfer, latency or none") \
    X(WORD(peak), peak,      "",     "rated figure that bounds it: memory, arithmetic, link or none") \
    X(WORD(kernel_kind), kind, "",     "portable, tuned, vendor or user") \
    X(LABEL,   cache,        "",     "cold or hot") \
    X(TEXT,    parameters,   "",     "name=value of every parameter, joined by commas") \
    X(INTEGER, bytes,        "B",    "bytes that one launch must move") \
    X(INTEGER, flops,        "FLOP", "floating-point operations of one launch") \
    X(INTEGER, item_count,   "1",    "what time_per_item divides by, such as loads or blocks") \
    X(INTEGER, memory_bytes, "B",    "device memory that the buffers need") \
    X(LABEL,   source_hash,  "",     "hash of the source and of its launch") \
    X(INTEGER, bench,        "1",    "number of the [[bench]] whose cases are interleaved") \
    X(REAL,    precision,    "1",    "wanted half-width of the interval, over the median") \
    X(INTEGER, min_samples,  "1",    "fewest samples") \
    X(INTEGER, max_samples,  "1",    "most samples") \
    X(REAL,    max_time,     "s",    "sampling time after which min_samples suffice") \
    X(REAL,    timeout,      "s",    "time without progress after which the case is hung") \
    X(REAL,    soak,         "s",    "time of back-to-back running after the samples") \
    X(LABEL,   timer,        "",     "timer asked for: auto, cupti, gated or events") \
    X(INTEGER, check_every_launch, "1", "1 if each launch is poisoned and checked, even where that moves the times") \
    X(INTEGER, race,         "1",    "number of the case's race within its bench, if it is in one")

/* What the experiments on an own kernel found. They are part of its result. */
#define EXPERIMENT_COLUMNS(X) \
    X(INTEGER, grid_blocks,         "1", "blocks of an own kernel's grid") \
    X(INTEGER, block_threads,       "1", "threads of its blocks") \
    X(INTEGER, resident_blocks,     "1", "its blocks that fit on a multiprocessor at once") \
    X(REAL,    empty_grid_time,     "s", "time of the same grid with an empty body") \
    X(REAL,    half_residency_time, "s", "time with half as many blocks resident") \
    X(REAL,    hot_time,            "s", "time of a cold case with its buffers in L2") \
    X(REAL,    count_instructions,  "1", "PTX instructions that warps ran in a launch") \
    X(REAL,    count_f32,           "1", "of those, arithmetic in f32") \
    X(REAL,    count_f64,           "1", "of those, arithmetic in f64") \
    X(REAL,    count_special,       "1", "of those, sines, logarithms, roots and divisions") \
    X(REAL,    count_loads,         "1", "warps' loads from global memory") \
    X(REAL,    count_load_bytes,    "B", "bytes that they asked for") \
    X(REAL,    count_load_sectors,  "1", "sectors of 32 bytes that they touched") \
    X(REAL,    count_stores,        "1", "warps' stores to global memory") \
    X(REAL,    count_store_bytes,   "B", "bytes that they gave") \
    X(REAL,    count_store_sectors, "1", "sectors of 32 bytes that they touched") \
    X(REAL,    count_lines,         "1", "lines of 128 bytes that loads and stores touched") \
    X(REAL,    count_atomics,       "1", "warps' atomic operations on global memory") \
    X(REAL,    count_shared_passes, "1", "passes over the banks of shared memory") \
    X(REAL,    count_shared_needed, "1", "the passes needed without bank conflicts")

/* One case on one device, or one round of it. Lists of words are joined by commas. The series
 * named sample_* become /samples/..., and those named soak_* become /soak/... */
#define RESULT_COLUMNS(X) \
    X(INTEGER, run,               "1",      "run that finished the result") \
    X(WORD(status), status,            "",       "ok, skipped, wrong, error, timeout or pending") \
    X(TEXT,    message,           "",       "why the status is not ok") \
    X(WORD(reason), reason,       "",       "why the result is skipped or pending, or out_of_memory or killed") \
    X(REAL,    median,            "s",      "median time") \
    X(REAL,    mean,              "s",      "mean time") \
    X(REAL,    min,               "s",      "shortest time") \
    X(REAL,    max,               "s",      "longest time") \
    X(REAL,    stdev,             "s",      "standard deviation of the times") \
    X(REAL,    ci_low,            "s",      "lower end of the median's 95% interval") \
    X(REAL,    ci_high,           "s",      "upper end of the median's 95% interval") \
    X(REAL,    bandwidth,         "B/s",    "bytes over the median time") \
    X(REAL,    flop_rate,         "FLOP/s", "operations over the median time") \
    X(REAL,    percent_of_peak,   "%",      "share of the pin rate, peak FLOP rate or PCIe rate") \
    X(REAL,    max_error,         "1",      "largest error found by the check") \
    X(REAL,    tolerance,         "1",      "largest error that the check allows") \
    X(TEXT,    inputs_left_out,   "",       "a line for each kind of probe that gave no verdict on an own family's kernel") \
    X(INTEGER, launches,          "1",      "launches, timed or not") \
    X(INTEGER, checked_launches,  "1",      "launches whose output was checked") \
    X(INTEGER, rounds,            "1",      "rounds of sampling") \
    X(WORD(stop_reason), stop_reason, "",       "precision, resolution, max_samples, max_time, unsteady, slower or tied") \
    X(LABEL,   timer,             "",       "cupti, gated, events, opencl or host") \
    X(REAL,    timer_tick,        "s",      "resolution of the timer") \
    X(LABEL,   flags,             "",       "fits_l2, near_l2, above_peak, impossible, reuses, host_work, untraced, gaps, unchecked, throttled, shared, ecc") \
    X(LABEL,   variant,           "",       "path and tile shape of a tuned or vendor kernel") \
    X(LABEL,   card_source_hash,  "",       "hash of the part of a tuned kernel's source that this card can run") \
    X(INTEGER, candidates,        "1",      "variants that the search could choose from") \
    X(INTEGER, timed_candidates,  "1",      "those that it had time to try") \
    X(REAL,    search_time,       "s",      "wall time of the search; part of setup_time and check_time") \
    X(LABEL,   kernel_compiler,   "",       "compiler of an own kernel, and its target") \
    X(LABEL,   build_hash,        "",       "hash of the code that nvcc read for an own kernel, and of its steps") \
    X(INTEGER, code_hash,         "1",      "hash of an own kernel's code, launches, sizes and cache state") \
    X(INTEGER, registers,         "1",      "registers per thread") \
    X(INTEGER, shared_bytes,      "B",      "shared memory per block") \
    X(INTEGER, spill_bytes,       "B",      "local memory per thread: spills and stack") \
    X(REAL,    occupancy,         "1",      "resident threads over a multiprocessor's limit") \
    X(REAL,    call_span,         "s",      "median time from the start of a call's first launch to the end of its last") \
    X(INTEGER, kernels_launched,  "1",      "kernels that a call launched") \
    X(TEXT,    call_kernels,      "",       "a line for each kernel of a call: name, launches, seconds, blocks, threads, registers and shared bytes, parted by tabs") \
    X(INTEGER, host_work_samples, "1",      "samples of a call in which the host took part, and which are timed as a whole") \
    X(REAL,    sm_clock,          "Hz",     "multiprocessor clock, mean over the rounds") \
    X(REAL,    counted_clock,     "Hz",     "cycles that the multiprocessors counted in a launch, over the median time") \
    X(REAL,    memory_clock,      "Hz",     "memory clock, mean over the rounds") \
    X(REAL,    power,             "W",      "board power, mean over the rounds") \
    X(REAL,    temperature,       "K",      "highest chip temperature") \
    X(LABEL,   throttle_reasons,  "",       "power_cap, power_brake, thermal, hw_slowdown, ...") \
    X(INTEGER, throttle_readings, "1",      "times that the reasons for throttling were read") \
    X(INTEGER, distressed_readings, "1",    "those that gave thermal, power_brake or hw_slowdown") \
    X(INTEGER, ecc_errors,        "1",      "new ECC errors, corrected or not") \
    X(INTEGER, other_processes,   "1",      "most other processes seen on the card") \
    X(INTEGER, pcie_generation,   "1",      "highest PCIe generation seen") \
    X(INTEGER, pcie_width,        "1",      "most PCIe lanes seen") \
    X(INTEGER, corrected_ecc_errors,   "1", "new corrected ECC errors") \
    X(INTEGER, uncorrected_ecc_errors, "1", "new uncorrected ECC errors") \
    X(LABEL,   memory_repair,     "",       "pending or failed, if a repair of memory was so during the case") \
    X(LABEL,   xids,              "",       "numbers of the Xid events that the driver reported") \
    X(INTEGER, pcie_replays,      "1",      "PCIe packets sent again") \
    X(INTEGER, nvlink_errors,     "1",      "new NVLink replays, recoveries and CRC errors") \
    X(REAL,    memory_temperature, "K",     "highest memory temperature") \
    X(INTEGER, tested_bytes,      "B",      "memory that memory.test wrote and checked") \
    X(INTEGER, free_bytes,        "B",      "memory that was free for it") \
    X(INTEGER, reserved_bytes,    "B",      "part of the free memory that it left to the host or the driver") \
    X(INTEGER, tested_multiprocessors, "1", "multiprocessors that multiprocessor.test ran on") \
    X(INTEGER, slowest_multiprocessor, "1", "number of the slowest of them") \
    X(REAL,    multiprocessor_lag, "1",     "its mean time over that of the median multiprocessor") \
    X(REAL,    phase_alloc,       "s",      "host time to allocate the device buffers") \
    X(REAL,    phase_upload,      "s",      "host time to upload A and B") \
    X(REAL,    phase_launch,      "s",      "host time until the launch call returns") \
    X(REAL,    phase_kernel,      "s",      "host time from then until the kernel ends") \
    X(REAL,    phase_download,    "s",      "host time to download C") \
    X(REAL,    energy_per_byte,   "J/B",    "board energy per byte during the soak") \
    X(REAL,    energy_per_flop,   "J/FLOP", "board energy per operation during the soak") \
    X(REAL,    setup_time,        "s",      "wall time spent compiling, tuning and allocating") \
    X(REAL,    check_time,        "s",      "wall time spent filling and checking") \
    X(REAL,    sampling_time,     "s",      "wall time spent sampling") \
    EXPERIMENT_COLUMNS(X) \
    X(REALS,   sample_time,       "s",      "device time of one launch") \
    X(COUNTS,  sample_round,      "1",      "round in which the sample was taken, from 0") \
    X(REALS,   sample_counted_clock, "Hz",  "clock that the multiprocessors counted during that launch") \
    X(REALS,   sample_call_span,  "s",      "time from the start of that call's first launch to the end of its last") \
    X(REALS,   soak_elapsed,      "s",      "time under load at the end of the stretch") \
    X(REALS,   soak_time,         "s",      "mean time of a launch in the stretch") \
    X(REALS,   soak_bandwidth,    "B/s",    "bytes over that time") \
    X(REALS,   soak_flop_rate,    "FLOP/s", "operations over that time") \
    X(REALS,   soak_sm_clock,     "Hz",     "multiprocessor clock") \
    X(REALS,   soak_counted_clock, "Hz",    "cycles that the multiprocessors counted in a launch, over that time") \
    X(REALS,   soak_memory_clock, "Hz",     "memory clock") \
    X(REALS,   soak_power,        "W",      "mean board power in the stretch") \
    X(REALS,   soak_temperature,  "K",      "chip temperature")

/* clang-format on */

#endif
