package io.jmpi.mtl;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** MPI's matching rules for one receiver, written as plainly as possible: two lists, searched from the front. */
final class MatchingModel {
    /** A message, or with wildcards a receive. */
    record Entry(int id, long context, int source, int tag) {
        boolean accepts(Entry message) {
            return context == message.context
                    && (source == Engine.ANY_SOURCE || source == message.source)
                    && (tag == Engine.ANY_TAG || tag == message.tag);
        }
    }

    final List<Entry> posted = new ArrayList<>();
    final List<Entry> unexpected = new ArrayList<>();
    final Map<Integer, Entry> messageByReceive = new HashMap<>();

    void arrive(Entry message) {
        Optional<Entry> receive =
                posted.stream().filter(r -> r.accepts(message)).findFirst();
        if (receive.isPresent()) {
            posted.remove(receive.get());
            messageByReceive.put(receive.get().id, message);
        } else {
            unexpected.add(message);
        }
    }

    void post(Entry receive) {
        Optional<Entry> message = probe(receive);
        if (message.isPresent()) {
            unexpected.remove(message.get());
            messageByReceive.put(receive.id, message.get());
        } else {
            posted.add(receive);
        }
    }

    Optional<Entry> probe(Entry pattern) {
        return unexpected.stream().filter(pattern::accepts).findFirst();
    }
}
