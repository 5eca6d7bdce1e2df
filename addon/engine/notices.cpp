#include "engine/notices.h"

namespace thinkcap {

void Caller::reject(const Error& error) const {
  update(Failure{error.code(), error.what(), error.reason()});
}

void Caller::emit(const Event& event) const {
  const auto pass_on = [this]<typename Each>(const Each& each) {
    if constexpr (std::is_same_v<Each, Stats>) {
      resolve(each);
    } else if constexpr (std::is_same_v<Each, Error>) {
      reject(each);
    } else {
      update(each);
    }
  };
  std::visit(pass_on, event);
}

void Caller::send(common_json notice) const {
  notice["command"] = id_;
  (*notify_)(notice.dump_safe());
}

}  // namespace thinkcap
