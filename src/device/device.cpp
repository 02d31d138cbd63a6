#include "device/device.hpp"

#include <algorithm>

#include "device/cpu_device.hpp"
#include "device/cuda_device.hpp"
#include "device/transfers.hpp"

namespace tecido {

namespace {

/// Numbers copied at a time, so that a large array needs no twin on the host.
constexpr std::size_t transfer_size = std::size_t{1} << 20;

}  // namespace

std::unique_ptr<Device> open_device(DeviceChoice choice, std::string* why_not_gpu, int gpu) {
    if (choice == DeviceChoice::cpu) return make_cpu_device();
    GpuTrial trial = try_gpu(gpu);
    if (trial.device) return std::move(trial.device);
    go_without_gpu(choice, trial);
    if (why_not_gpu != nullptr) *why_not_gpu = trial.why_not;
    return make_cpu_device();
}

ScalarArray::ScalarArray(Device& device, Precision precision, std::size_t size, std::size_t margin,
                         std::int64_t begin)
    : device_(&device),
      precision_(precision),
      size_(size),
      margin_((margin + 31) / 32 * 32),
      begin_(begin),
      buffer_(device.allocate((size + 2 * margin_) * scalar_bytes(precision))) {}

ScalarArray::ScalarArray(Device& device, Precision precision, std::span<const double> values)
    : ScalarArray(device, precision, values.size()) {
    write(0, values);
}

void* ScalarArray::data(std::size_t first) const {
    return buffer_ ? buffer_.get() +
                         static_cast<std::ptrdiff_t>((margin_ + first - begin_) * scalar_bytes(precision_))
                   : nullptr;
}

void ScalarArray::write(std::size_t first, std::span<const double> values) {
    if (precision_ == Precision::full) {
        device_->upload(data(first), values.data(), values.size_bytes());
        return;
    }
    for (std::size_t done = 0; done < values.size(); done += transfer_size) {
        const std::span<const double> part =
            values.subspan(done, std::min(transfer_size, values.size() - done));
        const std::vector<float> narrow(part.begin(), part.end());
        device_->upload(data(first + done), narrow.data(), narrow.size() * sizeof(float));
    }
}

void ScalarArray::write_floats(std::span<const float> all) {
    if (precision_ == Precision::full) return write(begin_, std::vector<double>(all.begin(), all.end()));
    device_->upload(data(begin_), all.data(), all.size_bytes());
}

void ScalarArray::fill(double value) {
    const std::vector<double> values(std::min<std::size_t>(1 << 14, size_), value);
    write(begin_, values);
    for (std::size_t done = values.size(); done < size_; done *= 2)
        device_->transfers().copy(
            Transfers::Queue::main,
            {data(begin_ + done), data(begin_), std::min(done, size_ - done) * scalar_bytes(precision_)});
}

ScalarArray ScalarArray::copy() const {
    if (size_ == 0) return *this;
    ScalarArray other(*device_, precision_, size_, 0, static_cast<std::int64_t>(begin_));
    other.copy_from(*this);
    return other;
}

void ScalarArray::copy_from(const ScalarArray& other) {
    device_->transfers().copy(Transfers::Queue::main,
                              {data(begin_), other.data(other.begin_), size_ * scalar_bytes(precision_)});
}

std::vector<double> ScalarArray::read(std::size_t first, std::size_t count) const {
    if (precision_ == Precision::full) {
        std::vector<double> values(count);
        device_->download(values.data(), data(first), count * sizeof(double));
        return values;
    }
    std::vector<float> narrow(count);
    device_->download(narrow.data(), data(first), count * sizeof(float));
    return {narrow.begin(), narrow.end()};
}

std::vector<float> ScalarArray::read_floats() const {
    std::vector<float> values(size_);
    if (precision_ == Precision::mixed) {
        device_->download(values.data(), data(begin_), size_ * sizeof(float));
        return values;
    }
    for (std::size_t done = 0; done < size_; done += transfer_size) {
        std::ranges::copy(read(begin_ + done, std::min(transfer_size, size_ - done)), &values[done]);
    }
    return values;
}

}  // namespace tecido
