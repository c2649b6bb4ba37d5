#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

// Containers whose copies share all that neither has changed since. `why` tries each remedy on a copy of a
// pool, and a copy must not cost as much as its queue is long. A copy may be used by another thread.
namespace troupe {

// For changing what copies may share.
template <class T>
T& unshared(std::shared_ptr<T>& part) {
  if (part.use_count() > 1) part = std::make_shared<T>(*part);
  // Another thread's last look came before it let go.
  std::atomic_thread_fence(std::memory_order_acquire);
  return *part;
}

// Items in the order of their keys. Any change may move them.
template <class Item, class KeyOf = std::identity>
class SharedSet {
  using Chunk = std::vector<Item>;  // Never empty.
  using Chunks = std::vector<std::shared_ptr<Chunk>>;

 public:
  using Key = std::remove_cvref_t<std::invoke_result_t<KeyOf, const Item&>>;

  class Iterator {
   public:
    using value_type = Item;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(Chunks::const_iterator chunk) : chunk_(chunk) {}

    const Item& operator*() const { return (**chunk_)[place_]; }
    Iterator& operator++() {
      if (++place_ == (*chunk_)->size()) {
        ++chunk_;
        place_ = 0;
      }
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    friend bool operator==(const Iterator&, const Iterator&) = default;

   private:
    Chunks::const_iterator chunk_;
    std::size_t place_ = 0;
  };

  [[nodiscard]] Iterator begin() const { return Iterator(chunks_.begin()); }
  [[nodiscard]] Iterator end() const { return Iterator(chunks_.end()); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] const Item& front() const { return chunks_.front()->front(); }

  [[nodiscard]] const Item* find(const Key& key) const {
    if (empty()) return nullptr;
    const Chunk& chunk = *chunks_[chunk_for(key)];
    const auto found = std::ranges::lower_bound(chunk, key, {}, KeyOf{});
    return found == chunk.end() || key < KeyOf{}(*found) ? nullptr : &*found;
  }
  [[nodiscard]] bool contains(const Key& key) const { return find(key) != nullptr; }

  // Its key must stay as it is.
  Item* change(const Key& key) {
    return contains(key) ? &*std::ranges::lower_bound(unshared(chunks_[chunk_for(key)]), key, {}, KeyOf{})
                         : nullptr;
  }

  // How many come before the first for which `holds` is false. It must be false for all after that.
  template <class Predicate>
  [[nodiscard]] std::size_t count_while(const Predicate& holds) const {
    std::size_t count = 0;
    for (const auto& chunk : chunks_) {
      if (!holds(chunk->back())) {
        return count + static_cast<std::size_t>(std::ranges::partition_point(*chunk, holds) - chunk->begin());
      }
      count += chunk->size();
    }
    return count;
  }

  // Its key must be new.
  void insert(Item item) {
    if (size_++ == 0) {
      chunks_.push_back(std::make_shared<Chunk>(1, std::move(item)));
      return;
    }
    const std::size_t number = chunk_for(KeyOf{}(item));
    Chunk& chunk = unshared(chunks_[number]);
    const auto place = std::ranges::lower_bound(chunk, KeyOf{}(item), {}, KeyOf{});
    chunk.insert(place, std::move(item));
    if (chunk.size() < largest_chunk) return;
    const auto half = chunk.begin() + (largest_chunk / 2);
    auto upper = std::make_shared<Chunk>(std::move_iterator(half), std::move_iterator(chunk.end()));
    chunk.erase(half, chunk.end());
    chunk.shrink_to_fit();
    chunks_.insert(at(number + 1), std::move(upper));
  }

  std::optional<Item> take(const Key& key) {
    if (!contains(key)) return std::nullopt;
    const std::size_t number = chunk_for(key);
    Chunk& chunk = unshared(chunks_[number]);
    const auto place = std::ranges::lower_bound(chunk, key, {}, KeyOf{});
    std::optional<Item> taken = std::move(*place);
    chunk.erase(place);
    --size_;
    // A few long-lived items must not keep the room of all that have passed through.
    if (chunk.size() * 4 < chunk.capacity()) chunk.shrink_to_fit();
    if (chunk.empty()) chunks_.erase(at(number));
    return taken;
  }

 private:
  static constexpr std::size_t largest_chunk = 128;

  // The first that does not end before the key, or else the last.
  [[nodiscard]] std::size_t chunk_for(const Key& key) const {
    const auto before = [&](const std::shared_ptr<Chunk>& chunk) { return KeyOf{}(chunk->back()) < key; };
    return static_cast<std::size_t>(std::partition_point(chunks_.begin(), chunks_.end() - 1, before) -
                                    chunks_.begin());
  }
  auto at(std::size_t number) { return chunks_.begin() + static_cast<std::ptrdiff_t>(number); }

  Chunks chunks_;
  std::size_t size_ = 0;
};

struct First {
  template <class Pair>
  const auto& operator()(const Pair& pair) const {
    return pair.first;
  }
};

template <class Key, class Mapped>
using SharedMap = SharedSet<std::pair<Key, Mapped>, First>;

// Items by number. It only grows.
template <class Item>
class SharedArray {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const Item& operator[](std::size_t number) const {
    return (*chunks_[number / chunk_size])[number % chunk_size];
  }
  Item& change(std::size_t number) { return unshared(chunks_[number / chunk_size])[number % chunk_size]; }
  void grow() {
    if (size_++ % chunk_size == 0) chunks_.push_back(std::make_shared<Chunk>());
  }

 private:
  static constexpr std::size_t chunk_size = 16;
  using Chunk = std::array<Item, chunk_size>;

  std::vector<std::shared_ptr<Chunk>> chunks_;
  std::size_t size_ = 0;
};

}  // namespace troupe
