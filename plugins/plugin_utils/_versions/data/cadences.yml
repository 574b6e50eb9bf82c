---
# SAS Viya releases and the Kubernetes minors that they support. Quote every version.
#
# confidence  stated     SAS gives the range, mostly in the support matrix of its viya4-monitoring-kubernetes project
#             inferred   taken from the neighbouring releases, or from a statement that names no release
#             tested     no range is known, only the minors in works_on
#             unsourced  no range is known
# kubectl     the version inside the release's sas-orchestration image, where it is known
# opt_in      a minor on which the SASDeployment needs an annotation
as_of: "2026-08"
releases:
  - cadence: lts
    version: "2020.1"
    confidence: unsourced
  - cadence: lts
    version: "2021.1"
    confidence: tested
    works_on: ["1.21"]
    sources:
      - https://github.com/sassoftware/viya4-deployment/pull/276
      - https://github.com/sassoftware/viya4-ark/commit/9321cddb0b6e
      - https://github.com/sassoftware/viya4-deployment/issues/119
  - cadence: lts
    version: "2021.2"
    confidence: tested
    works_on: ["1.19", "1.21"]
    sources:
      - https://github.com/sassoftware/viya4-deployment/pull/218
      - https://github.com/sassoftware/viya4-iac-azure/pull/237
  - cadence: lts
    version: "2022.1"
    min: "1.20"
    max: "1.22"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-deployment/pull/353
  - cadence: lts
    version: "2022.09"
    min: "1.21"
    max: "1.24"
    confidence: stated
    kubectl: "1.23.11"
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-deployment/issues/471
      - https://github.com/sassoftware/viya4-deployment/pull/353
  - cadence: lts
    version: "2023.03"
    min: "1.23"
    max: "1.25"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/85b72209efd0/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-deployment/issues/471
  - cadence: lts
    version: "2023.10"
    min: "1.25"
    max: "1.27"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/bd6bdca3fc70/bin/kube-include.sh
  - cadence: lts
    version: "2024.03"
    min: "1.26"
    max: "1.28"
    confidence: stated
    kubectl: "1.27.9"
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/0ce2002d7689/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-deployment/issues/569
  - cadence: lts
    version: "2024.09"
    min: "1.28"
    max: "1.30"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/017a32450aba/bin/kube-include.sh
  - cadence: lts
    version: "2025.03"
    min: "1.29"
    max: "1.31"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/2e8d0f5c5d81/bin/kube-include.sh
  - cadence: lts
    version: "2025.09"
    min: "1.31"
    max: "1.33"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/688dc51f151c/bin/kube-include.sh
  - cadence: lts
    version: "2026.03"
    min: "1.32"
    max: "1.35"
    confidence: stated
    opt_in: {kubernetes: "1.35", annotation: sas.com/allow-2026.03-to-deploy-to-k8s-1.35, value: enabled}
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/bdf1c7999ca0/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-deployment/commit/7b46c16e4601970e67b0dcf864e24a2ebdc127ed
  - cadence: lts
    version: "2026.09"
    confidence: unsourced
  - cadence: stable
    version: "2020.1.1"
    confidence: unsourced
  - cadence: stable
    version: "2020.1.2"
    confidence: unsourced
  - cadence: stable
    version: "2020.1.3"
    confidence: unsourced
  - cadence: stable
    version: "2020.1.4"
    confidence: unsourced
  - cadence: stable
    version: "2020.1.5"
    confidence: unsourced
  - cadence: stable
    version: "2021.1.1"
    confidence: unsourced
  - cadence: stable
    version: "2021.1.2"
    confidence: unsourced
  - cadence: stable
    version: "2021.1.3"
    confidence: unsourced
  - cadence: stable
    version: "2021.1.4"
    confidence: unsourced
  - cadence: stable
    version: "2021.1.5"
    confidence: unsourced
  - cadence: stable
    version: "2021.1.6"
    confidence: unsourced
  - cadence: stable
    version: "2021.2.1"
    confidence: unsourced
  - cadence: stable
    version: "2021.2.2"
    confidence: unsourced
  - cadence: stable
    version: "2021.2.3"
    confidence: unsourced
  - cadence: stable
    version: "2021.2.4"
    min: "1.20"
    max: "1.22"
    confidence: inferred
    sources:
      - https://communities.sas.com/t5/SAS-Communities-Library/Kubernetes-v1-22-what-is-the-impact-for-SAS-Viya/ta-p/803178
      - https://github.com/sassoftware/viya4-ark/commit/9cfc60139d0f
      - https://github.com/sassoftware/viya4-deployment/pull/200
  - cadence: stable
    version: "2021.2.5"
    min: "1.20"
    max: "1.22"
    confidence: inferred
    sources:
      - https://github.com/sassoftware/viya4-deployment/pull/200
      - https://github.com/sassoftware/viya4-deployment/pull/218
  - cadence: stable
    version: "2021.2.6"
    min: "1.20"
    max: "1.22"
    confidence: inferred
    sources:
      - https://github.com/sassoftware/viya4-deployment/pull/200
      - https://github.com/sassoftware/viya4-deployment/pull/218
  - cadence: stable
    version: "2022.1.1"
    min: "1.20"
    max: "1.22"
    confidence: inferred
    sources:
      - https://github.com/sassoftware/viya4-iac-azure/pull/237
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
  - cadence: stable
    version: "2022.1.2"
    min: "1.21"
    max: "1.23"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-iac-azure/pull/237
      - https://communities.sas.com/t5/SAS-Communities-Library/Running-SAS-Viya-in-Upstream-Open-Source-Kubernetes-part-1/ta-p/831971
      - https://github.com/sassoftware/viya4-deployment/pull/276
  - cadence: stable
    version: "2022.1.3"
    min: "1.21"
    max: "1.23"
    confidence: inferred
    sources:
      - https://github.com/sassoftware/viya4-iac-azure/pull/237
      - https://github.com/seha-swg/sas-viya4-ocp/blob/e1cc0358d34b/04_Deployment/04_021_Perform_the_Prerequisites.md
  - cadence: stable
    version: "2022.1.4"
    min: "1.21"
    max: "1.23"
    confidence: inferred
    sources:
      - https://github.com/sassoftware/viya4-iac-azure/pull/237
      - https://github.com/seha-swg/sas-viya4-ocp/blob/e1cc0358d34b/04_Deployment/04_021_Perform_the_Prerequisites.md
  - cadence: stable
    version: "2022.09"
    min: "1.21"
    max: "1.24"
    confidence: inferred
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
  - cadence: stable
    version: "2022.10"
    min: "1.22"
    max: "1.24"
    confidence: inferred
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/commit/e240a34a
  - cadence: stable
    version: "2022.11"
    min: "1.22"
    max: "1.24"
    confidence: inferred
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/commit/e240a34a
  - cadence: stable
    version: "2022.12"
    min: "1.22"
    max: "1.24"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
  - cadence: stable
    version: "2023.01"
    min: "1.22"
    max: "1.24"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
  - cadence: stable
    version: "2023.02"
    min: "1.22"
    max: "1.24"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
  - cadence: stable
    version: "2023.03"
    min: "1.23"
    max: "1.25"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ff1c9382a3f4/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-deployment/pull/401
  - cadence: stable
    version: "2023.04"
    min: "1.23"
    max: "1.25"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/85b72209efd0/bin/kube-include.sh
  - cadence: stable
    version: "2023.05"
    min: "1.24"
    max: "1.26"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/85b72209efd0/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-iac-azure/pull/307
  - cadence: stable
    version: "2023.06"
    min: "1.24"
    max: "1.26"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/662762021e0a/bin/kube-include.sh
  - cadence: stable
    version: "2023.07"
    min: "1.24"
    max: "1.26"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/217c12bbbed2/bin/kube-include.sh
  - cadence: stable
    version: "2023.08"
    min: "1.24"
    max: "1.26"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/193ca5256fa1/bin/kube-include.sh
  - cadence: stable
    version: "2023.09"
    min: "1.25"
    max: "1.27"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/5f50e72e0a1b/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-deployment/pull/484
  - cadence: stable
    version: "2023.10"
    min: "1.25"
    max: "1.27"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/fa3df3cd453b/bin/kube-include.sh
  - cadence: stable
    version: "2023.11"
    min: "1.25"
    max: "1.27"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/bd6bdca3fc70/bin/kube-include.sh
  - cadence: stable
    version: "2023.12"
    min: "1.25"
    max: "1.27"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/4cecb8b45c76/bin/kube-include.sh
  - cadence: stable
    version: "2024.01"
    min: "1.25"
    max: "1.27"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/5df9c314769f/bin/kube-include.sh
  - cadence: stable
    version: "2024.02"
    min: "1.26"
    max: "1.28"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/09ae0b0a741f/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-iac-aws/pull/258
  - cadence: stable
    version: "2024.03"
    min: "1.26"
    max: "1.28"
    confidence: stated
    kubectl: "1.27.9"
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/046cc1a9e6b0/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-deployment/issues/569
  - cadence: stable
    version: "2024.04"
    min: "1.26"
    max: "1.28"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/1aa061430c63/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/c6e35f554f9b/bin/kube-include.sh
  - cadence: stable
    version: "2024.05"
    min: "1.27"
    max: "1.29"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/0ce2002d7689/bin/kube-include.sh
  - cadence: stable
    version: "2024.06"
    min: "1.27"
    max: "1.29"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/fb1c0596fbd7/bin/kube-include.sh
  - cadence: stable
    version: "2024.07"
    min: "1.27"
    max: "1.29"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ed159d828bca/bin/kube-include.sh
  - cadence: stable
    version: "2024.08"
    min: "1.27"
    max: "1.29"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/ade004d5ac01/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/970ce57ac141/bin/kube-include.sh
  - cadence: stable
    version: "2024.09"
    min: "1.28"
    max: "1.30"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/de0f3d0c28a3/bin/kube-include.sh
  - cadence: stable
    version: "2024.10"
    min: "1.28"
    max: "1.30"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/d3ae151526d0/bin/kube-include.sh
  - cadence: stable
    version: "2024.11"
    min: "1.28"
    max: "1.30"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/017a32450aba/bin/kube-include.sh
  - cadence: stable
    version: "2024.12"
    min: "1.28"
    max: "1.30"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/7fc71a5488af/bin/kube-include.sh
  - cadence: stable
    version: "2025.01"
    min: "1.28"
    max: "1.30"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/970ce57ac141/bin/kube-include.sh
  - cadence: stable
    version: "2025.02"
    min: "1.29"
    max: "1.31"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/7415c76bc91a/bin/kube-include.sh
  - cadence: stable
    version: "2025.03"
    min: "1.29"
    max: "1.31"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/1e083fd28abe/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-iac-azure/pull/473
      - https://github.com/sassoftware/viya4-iac-aws/pull/341
  - cadence: stable
    version: "2025.04"
    min: "1.29"
    max: "1.31"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/c03545e9781c/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-deployment/issues/633
  - cadence: stable
    version: "2025.05"
    min: "1.30"
    max: "1.32"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/2e8d0f5c5d81/bin/kube-include.sh
  - cadence: stable
    version: "2025.06"
    min: "1.30"
    max: "1.32"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/5d5d91b8e1d3/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-iac-azure/pull/532
  - cadence: stable
    version: "2025.07"
    min: "1.30"
    max: "1.32"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/94705e80f0bb/bin/kube-include.sh
  - cadence: stable
    version: "2025.08"
    min: "1.30"
    max: "1.32"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/fcdcb3ee3ca3/bin/kube-include.sh
  - cadence: stable
    version: "2025.09"
    min: "1.31"
    max: "1.33"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/c11aadafb9a3/bin/kube-include.sh
  - cadence: stable
    version: "2025.10"
    min: "1.31"
    max: "1.33"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/089181359f65/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-iac-aws/pull/419
  - cadence: stable
    version: "2025.11"
    min: "1.31"
    max: "1.33"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/688dc51f151c/bin/kube-include.sh
  - cadence: stable
    version: "2025.12"
    min: "1.31"
    max: "1.33"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/bfe6959a5c85/bin/kube-include.sh
  - cadence: stable
    version: "2026.01"
    min: "1.31"
    max: "1.33"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/a8d02df9697b/bin/kube-include.sh
  - cadence: stable
    version: "2026.02"
    min: "1.32"
    max: "1.34"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/dfb082dd5c34/bin/kube-include.sh
  - cadence: stable
    version: "2026.03"
    min: "1.32"
    max: "1.34"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/6a0433189f83/bin/kube-include.sh
  - cadence: stable
    version: "2026.04"
    min: "1.32"
    max: "1.34"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/20e38aa20f6d/bin/kube-include.sh
  - cadence: stable
    version: "2026.05"
    min: "1.33"
    max: "1.35"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/bdf1c7999ca0/bin/kube-include.sh
      - https://github.com/sassoftware/viya4-iac-aws/pull/438
  - cadence: stable
    version: "2026.06"
    min: "1.33"
    max: "1.35"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/bdf1c7999ca0/bin/kube-include.sh
  - cadence: stable
    version: "2026.07"
    min: "1.33"
    max: "1.35"
    confidence: stated
    sources:
      - https://github.com/sassoftware/viya4-monitoring-kubernetes/blob/e4a64cbd8151/bin/kube-include.sh
  - cadence: stable
    version: "2026.08"
    confidence: unsourced
  - cadence: stable
    version: "2026.09"
    confidence: unsourced
  - cadence: stable
    version: "2026.10"
    confidence: unsourced
  - cadence: stable
    version: "2026.11"
    confidence: unsourced
  - cadence: stable
    version: "2026.12"
    confidence: unsourced
