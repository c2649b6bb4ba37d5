#include "actors/common/shell.hpp"
#include "actors/controller/controller.hpp"
#include "actors/controller/transactions.hpp"

namespace troupe {

namespace {

// Owns the volumes that commands add, the datasets, the models and the secrets. Reading them needs only a
// snapshot, and so never waits here.
class CatalogShell {
 public:
  explicit CatalogShell(Self<CatalogActor> self) : transactions_(std::move(self)) {}

  void on(const Amend& amend) {
    transactions_.add({.decide = amend.decide, .then = amend.done, .trail = amend.trail});
  }
  void on(Loaded<Batch> decided) { transactions_.on(std::move(decided)); }
  void on(const Written& written) { transactions_.on(written); }

  [[nodiscard]] Facts facts() const { return {{"waiting", fact(transactions_.waiting())}}; }

 private:
  Transactions<CatalogActor> transactions_;
};

}  // namespace

void start_catalog(Directory& directory) {
  start_actor<CatalogShell>(directory, catalog_address(), cluster_address().name);
}

}  // namespace troupe
