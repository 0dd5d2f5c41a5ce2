reducers:
  image: rust:1.95-bookworm
  before_script:
    - apt-get update -qq && apt-get install -qq -y python3-venv
    - python3 -m venv .venv && . .venv/bin/activate
    - pip install . "git+$REDUCER_LAB_GIT"
  script:
    - reducer-lab check --report-dir reports
  artifacts:
    when: always
    paths: [reports]
    reports:
      junit: reports/check.junit.xml
