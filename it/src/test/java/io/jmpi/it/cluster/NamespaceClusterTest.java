package io.jmpi.it.cluster;

import java.io.IOException;
import java.nio.file.Path;

class NamespaceClusterTest extends ClusterContract {
    @Override
    Cluster open(Path folder) throws IOException {
        return new NamespaceCluster(folder);
    }
}
