#pragma once

namespace tecido {

/// Within its scope, SIGINT, SIGTERM and SIGUSR1 are noted and do not end the program. A second SIGINT does.
class InterruptionWatch {
public:
    InterruptionWatch();
    ~InterruptionWatch();
    InterruptionWatch(const InterruptionWatch&) = delete;
    InterruptionWatch& operator=(const InterruptionWatch&) = delete;
};

/// Whether one has come since the watch began.
bool is_interrupted();

}  // namespace tecido
