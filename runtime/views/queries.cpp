#include "runtime/views/queries.hpp"

namespace troupe {

const Fields& table(const ListQuery* /*type*/) {
  using T = ListQuery;
  static const auto fields =
      Table<T>("ListQuery", Side::Input)
          .field<&T::status>("status", "Any of these statuses.")
          .field<&T::name>("name", "Text in the name, in any letter case.")
          .field<&T::label>("label", "KEY=VALUE, or KEY for any value. All must match.", {.most = 64})
          .field<&T::project>("project", "In this project.")
          .field<&T::pool>("pool", "In this pool.")
          .field<&T::spec>("spec", "With this spec.")
          .field<&T::type>("type", "Of this workload type.")
          .field<&T::task_class>("class", "Of this class.")
          .field<&T::since>("since", "Created then or later.")
          .field<&T::until>("until", "Created before then.")
          .field<&T::user>("user", "This user's tasks, in place of one's own.")
          .field<&T::shared>("shared",
                             "Those that others have shared with the caller, or with a project of theirs.")
          .field<&T::all>("all", "Everyone's that one may see.")
          .field<&T::sort>("sort", "Times and priorities begin with the greatest, and words with the first.")
          .field<&T::reverse>("reverse", "In the opposite order.")
          .field<&T::limit>("limit", "At most this many; 0 for all.")
          .field<&T::cursor>("cursor", "The Next-Cursor header of the page before.", {.most = 1024})
          .field<&T::actions>("actions", "With what the caller may do to each.")
          .field<&T::array>("array", "The members of this array.", {.most = 253, .check = check_filled});
  return fields;
}

const Fields& table(const StopQuery* /*type*/) {
  static const auto fields = Table<StopQuery>("StopQuery", Side::Input)
                                 .field<&StopQuery::force>("force", "Do not wait for a silent node.");
  return fields;
}

const Fields& table(const EventsQuery* /*type*/) {
  static const auto fields = Table<EventsQuery>("EventsQuery", Side::Input)
                                 .field<&EventsQuery::replica>("replica", "Only this replica's.");
  return fields;
}

const Fields& table(const LogsQuery* /*type*/) {
  using T = LogsQuery;
  static const auto fields =
      Table<T>("LogsQuery", Side::Input)
          .field<&T::replica>("replica", "Only this replica's bytes, as they were written.")
          .field<&T::attempt>("attempt", "The latest by default.", {.least = 1})
          .field<&T::system>("system", "What Troupe did, in place of the program's output.")
          .field<&T::grep>("grep", "Only the lines that hold this text.", {.most = 4096})
          .field<&T::tail>("tail", "Only the last so many lines of each replica.")
          .field<&T::timestamps>("timestamps", "Start each line with when it was written.")
          .field<&T::follow>("follow", "Go on until the task finishes, or the attempt that was asked for.")
          .field<&T::all_attempts>("all_attempts", "From the first attempt on.")
          .field<&T::pattern>("pattern", "Only the lines that match this RE2 expression.", {.most = 1024})
          .field<&T::ignore_case>("ignore_case", "For `grep` or `pattern`.")
          .field<&T::around>("around", "Also so many of a replica's lines before and after each match.",
                             {.most = 100})
          .field<&T::since>("since", "Only the lines that began from then on.")
          .field<&T::until>("until", "Only those that began before then.")
          .field<&T::mark_breaks>(
              "mark_breaks", "A line that another replica interrupts ends in byte 31, to be joined again.");
  return fields;
}

const Fields& table(const TaskBatch* /*type*/) {
  static const auto fields =
      Table<TaskBatch>("TaskBatch", Side::Input)
          .field<&TaskBatch::tasks>("tasks", "All are stored, or none.", {.most = 1000, .required = true});
  return fields;
}

const Fields& table(const LogLine* /*type*/) {
  using T = LogLine;
  static const auto fields =
      Table<T>("LogLine", Side::Output)
          .field<&T::time>("time", "When it was written.")
          .field<&T::replica>("replica", "Who wrote it.")
          .field<&T::text>("text", "Without its line break; a long line comes in pieces.")
          .field<&T::attempt>("attempt", "In which attempt.")
          .field<&T::task>("task", "Only in the log of an array or a member: which member.",
                           {.sparse = true});
  return fields;
}

const Fields& table(const TaskUpdate* /*type*/) {
  static const auto fields =
      Table<TaskUpdate>("TaskUpdate", Side::Input)
          .field<&TaskUpdate::priority>("priority", "Its new priority.")
          .field<&TaskUpdate::time_limit>("time_limit", "Its new time limit, counting what it has run.",
                                          {.least = 1});
  return fields;
}

const Fields& table(const ResubmitQuery* /*type*/) {
  using T = ResubmitQuery;
  static const auto fields =
      Table<T>("ResubmitQuery", Side::Input)
          .field<&T::debug>("debug", "Hold the same resources, and run no command.")
          .field<&T::force>("force", "Even if a copy may still run.")
          .field<&T::time_limit>("time_limit",
                                 "In place of the task's; with debug, how long to hold, and 1h by default.",
                                 {.least = 1});
  return fields;
}

}  // namespace troupe
