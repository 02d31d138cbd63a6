#pragma once

namespace tecido {

/// Within its scope, SIGINT, SIGTERM and SIGUSR1 are noted and do not end the program. A SIGINT more
/// than a second after the first signal does.
class InterruptionWatch {
public:
    InterruptionWatch();
    ~InterruptionWatch();
    InterruptionWatch(const InterruptionWatch&) = delete;
    InterruptionWatch& operator=(const InterruptionWatch&) = delete;
};

/// Within its scope, those signals end the program at once, as they usually do, but it first prints a line.
class PartingWords {
public:
    /// The line must outlive it.
    explicit PartingWords(const char* line);
    ~PartingWords();
    PartingWords(const PartingWords&) = delete;
    PartingWords& operator=(const PartingWords&) = delete;
};

/// Whether a signal has come since the outermost watch began.
bool is_interrupted();

}  // namespace tecido
