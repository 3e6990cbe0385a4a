- name: Take a stack through its life
  hosts: localhost
  gather_facts: false
  module_defaults:
    amazon.aws.cloudformation:
      stack_name: jobs
      template_body: "{{ lookup('file', 'queue.yaml') }}"
      tags: {team: web}
    amazon.aws.cloudformation_info:
      stack_name: jobs
      all_facts: true
  tasks:
    - name: Create
      amazon.aws.cloudformation:
        template_parameters: {Seconds: 30}
      register: created

    - name: Change nothing
      amazon.aws.cloudformation:
        template_parameters: {Seconds: 30}
      register: repeated

    - name: Check a change
      amazon.aws.cloudformation:
        template_parameters: {Seconds: 60}
      check_mode: true
      register: checked

    - name: Check no change
      amazon.aws.cloudformation:
        template_parameters: {Seconds: 30}
      check_mode: true
      register: checked_same

    - name: Propose a change
      amazon.aws.cloudformation:
        template_parameters: {Seconds: 60}
        create_changeset: true
        changeset_name: slower
      register: proposed

    - name: Look at the stack
      amazon.aws.cloudformation_info:
      register: info

    - name: Make the change
      amazon.aws.cloudformation:
        template_parameters: {Seconds: 60}
        create_changeset: false
      register: updated

    - name: Delete
      amazon.aws.cloudformation:
        state: absent
      register: deleted

    - name: Delete again
      amazon.aws.cloudformation:
        state: absent
      register: deleted_again

    - name: Compare the answers
      ansible.builtin.assert:
        that:
          - created is changed and created.stack_outputs.Seconds == '30'
          - created.stack_resources | map(attribute='logical_resource_id') | list == ['Queue']
          - created.events | select('search', 'Queue CREATE_COMPLETE') | list | length == 1
          - repeated is not changed
          - checked is changed and checked.meta[0].ResourceChange.Action == 'Modify'
          - checked_same is not changed
          - proposed is changed and proposed.change_set_id is search('changeSet/slower/')
          - info.cloudformation.jobs.stack_outputs.Seconds == '30'
          - info.cloudformation.jobs.stack_tags.team == 'web'
          - info.cloudformation.jobs.stack_change_sets | map(attribute='change_set_name') | list == ['slower']
          - updated is changed and updated.stack_outputs.Seconds == '60'
          - deleted is changed
          - deleted_again is not changed
